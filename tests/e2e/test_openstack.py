"""OpenStack's settings, and faults that the real services cannot be made to show. tests/system has the rest."""

import json

import pytest

from support.cloud import Module
from support.fake_api import Reply, make_certificate
from support.fake_openstack import LOGIN, PASSWORD, Cloud


@pytest.fixture
def cloud():
    with Cloud() as fake:
        yield fake


@pytest.fixture
def networks(project, cloud):
    write_clouds(project, "clouds.yaml", lab={"auth": cloud.auth})
    return Module(project, cloud, "openstack_network", name="net", cloud="lab", poll_interval=0.001)


def write_clouds(project, path, **clouds):
    return project.write(path, json.dumps({"clouds": clouds}))


def outcomes(module, *tasks):
    """For each task, its error or the endpoint that it reached."""
    run = module.play(*(task | {"ignore_errors": True} for task in tasks), status=0)
    assert PASSWORD not in run.output
    return [result["error"]["message"] if result["error"] else result["result"]["network"]["description"]
            for result in run.results]


def test_files_are_searched_in_order_and_secure_yaml_is_merged(project, networks, cloud):
    def entry(user):
        return {"auth": cloud.auth | {"username": user, "password": None}, "compute_api_version": 2}

    project.write(project.home / ".config/openstack/secure.yml",
                  b"\xef\xbb\xbfclouds:\r\n  lab:\r\n    auth:\r\n      password: 12345678")
    write_clouds(project, project.home / ".config/openstack/clouds.json", lab=entry("home"))
    here = write_clouds(project, "clouds.yaml", lab=entry("here"))
    chosen = write_clouds(project, "my clouds", lab=entry("chosen"))
    networks.play(networks.task({}, environment={"OS_CLIENT_CONFIG_FILE": str(chosen)}), networks.task({}),
                  {"file": {"path": str(here), "state": "absent"}}, networks.task({}), status=0)
    assert [(user["name"], user["password"]) for user in cloud.users] == [
        ("chosen", "12345678"), ("here", "12345678"), ("home", "12345678")]


def test_variables_are_a_cloud_of_their_own(project, networks, cloud):
    write_clouds(project, "clouds.yaml", lab={"auth": cloud.auth}, other={"auth": cloud.auth | {"username": "other"}})
    variables = {f"OS_{key.upper()}": value for key, value in (cloud.auth | {"username": "variable"}).items()}
    named = {"OS_CLOUD": "other"}
    networks.play(networks.task({}, environment=named), networks.task({"cloud": None}, environment=named),
                  networks.task({"cloud": None}), networks.task({"cloud": None, "auth": {"username": "task"}}),
                  env=variables | {"OS_TENANT_NAME": "lab", "OS_CACERT": ""}, status=0)
    assert [user["name"] for user in cloud.users] == ["ann", "other", "variable", "task"]
    assert cloud.seen(LOGIN)[2].json["auth"]["scope"] == {"project": {"name": "lab", "domain": {"id": "default"}}}


def test_the_catalog_is_read_by_region_and_interface(networks, cloud):
    cloud.regions = ("north", "south")
    listed = {"auth": cloud.auth, "regions": [{"name": "south", "values": {"interface": "internalURL"}}, "north"]}
    assert outcomes(networks, *map(networks.task, [
        {}, {"region_name": "south"}, {"region_name": "north", "endpoint_type": "internal"}, {"cloud": listed},
        {"cloud": listed, "region_name": "north"}, {"api_url": f"{cloud.url}/own/v2.0/"}, {"region_name": "west"},
    ])) == ["north-public", "south-public", "north-internal", "south-internal", "north-public", "own",
            "the catalog has no public endpoint for the network service in region west"]
    assert len(cloud.seen(LOGIN)) == 1 and cloud.connections == 1


def test_bad_settings_and_arguments_are_named(networks, cloud):
    def without(key, **more):
        return {"cloud": {"auth": cloud.auth | {key: None} | more}}

    subnet = {"name": "s", "network": "net", "cloud": "lab"}
    cases = [
        ({"cloud": "lag"}, "there is no cloud 'lag' in ./clouds.yaml"),
        (without("auth_url"), "needs auth_url"),
        (without("user_domain_name"), "needs user_domain_name"),
        (without("password", application_credential_secret=PASSWORD), "needs auth_type v3applicationcredential"),
        (without("trust_id"), "auth.trust_id is not supported"),
        ({"auth_type": "v3oidcpassword"}, "auth_type must be one of"),
        ({"tags": [""]}, "a tag must have from 1 to 255 characters"),
        ({"tags": ["x" * 256]}, "a tag must have from 1 to 255 characters"),
        ({"project": ""}, "project is empty"),
    ]
    subnet_cases = [
        ({"network": ""}, "network is empty"),
        ({"cidr": "10.0.0.0"}, "cidr: '10.0.0.0' is not a range"),
        ({"cidr": "10.0.0.0/33"}, "is not a range"),
        ({"dns_nameservers": ["dns.lab"]}, "'dns.lab' is not an IP address"),
        ({"gateway_ip": "10.0.0.1", "disable_gateway_ip": True}, "contradicts"),
        ({"extra_attrs": {"network_id": "x"}}, "cannot be in extra_attrs"),
    ]
    messages = outcomes(networks, *(networks.task(arguments) for arguments, _ in cases),
                        *({"openstack_subnet": subnet | arguments} for arguments, _ in subnet_cases))
    for message, (_, expected) in zip(messages, cases + subnet_cases, strict=True):
        assert expected in message
    assert cloud.writes == [LOGIN]


@pytest.mark.parametrize("entry", ["{auth: {password: %s: x}}", "{auth: {password: %s}, verify: perhaps}",
                                   "{auth: {password: *%s}}", "{auth: {password: !%s }}"])
def test_a_broken_file_is_placed_but_not_quoted(project, networks, entry):
    project.write("clouds.yaml", f"clouds:\n  lab: {entry % PASSWORD}\n")
    project.write_tasks("- openstack_network: {name: net, cloud: lab}")
    run = project.play(status=2)
    assert "clouds.yaml:2:" in run.output and PASSWORD not in run.output, run


def test_tls_is_verified_as_the_cloud_or_the_task_says(project, networks, tmp_path):
    certificate = make_certificate(tmp_path)
    with Cloud(certificate) as secure:
        def task(settings, **arguments):
            auth = secure.auth | {"username": json.dumps([settings, arguments])}
            return networks.task({"cloud": {"auth": auth} | settings} | arguments)

        first, second, *others = outcomes(
            networks, task({}), task({"verify": False}, validate_certs=True), task({"cacert": str(certificate)}),
            task({"verify": False}), task({}, ca_cert=str(certificate)))
    assert "certificate" in first and "certificate" in second and others == ["north-public"] * 3


def test_a_token_is_renewed_before_it_expires(networks, cloud):
    cloud.expires_at = "2001-01-01T00:00:01.000000Z"
    networks.play(networks.task({}), {"command": "sleep 1.1"}, networks.task({}), status=0)
    first, second = (request.headers["X-Auth-Token"] for request in cloud.seen("GET .*"))
    assert first != second


def test_a_401_brings_one_new_login(networks, cloud):
    cloud.fail("GET .*", Reply(401, {"error": {"message": "token-number-2 is no good"}}), times=9)
    message = networks.error()
    assert "401" in message and "is no good" in message and "token-number" not in message
    assert len(cloud.seen(LOGIN)) == 2


def test_a_wrong_password_is_sent_once(project, networks, cloud):
    project.write("hosts", "h[1:5] ansible_connection=local\n")
    cloud.fail(LOGIN, Reply(401, {"error": {"message": "who are you"}}), times=9)
    assert ["who are you" in message for message in outcomes(networks, networks.task({}))] == [True] * 5
    assert len(cloud.requests) == 1


def test_transient_faults_pass(networks, cloud):
    cloud.fail(LOGIN, Reply(503, "starting"))
    cloud.fail("GET .*", Reply(429, {}, {"Retry-After": "0"}))
    cloud.fail("GET .*", None)
    assert networks()["id"] == "n1"


def test_no_credential_is_led_to_another_host(networks, cloud):
    with Cloud() as other:
        cloud.fail(LOGIN, Reply(307, None, {"Location": f"{other.url}/v3/auth/tokens"}))
        assert "307" in networks.error()
        links = [{"rel": "next", "href": f"{other.url}/x/v2.0/networks"}]
        cloud.fail("GET .*", Reply(200, {"networks": [], "networks_links": links}))
        assert "the next page is on another host" in networks.error()
    assert other.requests == []


def test_a_network_is_awaited_while_it_is_built(networks, cloud):
    def status(text):
        return Reply(200, {"networks": [{"id": "n1", "name": "net", "status": text}]})

    cloud.fail("GET .*", status("BUILD"), times=2)
    cloud.fail("GET .*", status("ERROR"))
    assert networks.error() == "the network with name 'net' has the status ERROR"


@pytest.mark.parametrize("token", [[], {"project": {"id": "p"}, "catalog": [3, {"type": "network", "endpoints": {}}],
                                        "issued_at": 1, "expires_at": "never"}])
def test_a_token_of_another_shape_is_an_error(networks, cloud, token):
    cloud.fail(LOGIN, Reply(201, {"token": token}, {"X-Subject-Token": "token-number-0"}))
    assert " no " in networks.error()
    assert cloud.seen("GET .*") == []
