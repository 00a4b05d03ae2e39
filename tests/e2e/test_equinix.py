"""The modules for Equinix Metal, on a fake."""

import pytest

from support.cloud import Module
from support.fake_api import Reply
from support.fake_equinix import FakeEquinix
from support.plans import listed, plan_of
from support.project import REPOSITORY

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFirst ops@laptop"
OTHER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOther"
MD5 = "Secret1234md5"
MACHINE = {"metro": "NY", "plan": "c3.small.x86", "operating_system": "ubuntu_20_04"}


@pytest.fixture
def metal():
    with FakeEquinix() as fake:
        yield fake


@pytest.fixture
def keys(project, metal):
    return Module(project, metal, "equinix_ssh_key", **metal.arguments)


@pytest.fixture
def lab(metal):
    """The id of a project with BGP and a key."""
    project_id = metal.add_project("lab", bgp=True)
    metal.add_key("lab", OTHER_KEY, project_id)
    return project_id


@pytest.fixture
def projects(project, metal):
    return Module(project, metal, "equinix_project", **metal.arguments)


@pytest.fixture
def blocks(project, metal, lab):
    return Module(project, metal, "equinix_reserved_ip", project_id=lab, **metal.arguments)


@pytest.fixture
def devices(project, metal, lab):
    return Module(project, metal, "equinix_device", project_id=lab, **MACHINE, **metal.arguments)


@pytest.fixture
def sessions(project, metal, lab):
    return Module(project, metal, "equinix_bgp_session", device_id=metal.add_device(lab, "cp-1"), **metal.arguments)


def test_life_cycle_of_a_key(keys, metal, lab):
    created, updated = keys.check_life_cycle(create={"label": "ops", "key": KEY},
                                             update={"label": "ops & more", "tags": ["a"]},
                                             immutable={"project_id": lab}, by_id=True)
    assert (created["key"], updated["label"]) == (KEY, "ops & more") and created["fingerprint"]
    assert metal.writes == ["POST /ssh-keys", f"PUT /ssh-keys/{created['id']}", f"DELETE /ssh-keys/{created['id']}"]


def test_a_key_is_found_without_its_comment_and_then_by_label(keys, metal):
    key_id = metal.add_key("ops", KEY)
    assert keys.check_no_change({"key": KEY.replace("ops@laptop", "other\n")})["id"] == key_id
    assert keys(label="ops", key=OTHER_KEY)["id"] == key_id
    assert metal.keys[key_id]["key"] == OTHER_KEY


def test_a_key_needs_both_parts_and_must_be_public(keys, metal):
    keys.check_errors({"there is no SSH key with label 'ops', and creating it needs: key": {"label": "ops"},
                       "key is a private key": {"label": "ops", "key": "-----BEGIN OPENSSH PRIVATE KEY-----"}})
    assert metal.writes == []


def test_life_cycle_of_a_project(projects, metal):
    created, updated = projects.check_life_cycle(
        create={"name": "a&b /c", "bgp_config": {"md5": MD5}, "backend_transfer_enabled": True},
        update={"tags": ["x"], "bgp_config": {"asn": 65001, "deployment_type": "global", "use_case": "anycast"}},
        immutable={"organization_id": "other"}, by_id=True)
    assert (created["bgp_config"]["asn"], created["bgp_config"]["status"]) == (65000, "enabled")
    assert (updated["bgp_config"]["asn"], updated["bgp_config"]["status"]) == (65001, "requested")
    assert (updated["organization_id"], updated["backend_transfer_enabled"]) == (metal.organization, True)
    assert metal.bgp_configs[created["id"]]["md5"] == MD5


def test_bgp_is_checked_on_every_run_and_its_password_is_not_shown(projects, metal, lab):
    metal.bgp_configs[lab]["status"] = "disabled"
    run = projects.play(projects.task({"name": "lab", "bgp_config": {}}),
                        projects.task({"name": "lab", "bgp_config": {"md5": MD5}}), flags=("--show-secrets",), status=0)
    assert metal.writes == [f"POST /projects/{lab}/bgp-configs"] * 2
    assert MD5 not in run.output
    assert "md5 must be 10 to 20" in projects.error(name="lab", bgp_config={"md5": "onlylowercase1"})


def test_a_project_is_found_exactly_on_any_page(projects, metal):
    for number in range(45):
        metal.add_project(f"lab {number}")
    ours, theirs = metal.add_project("lab"), metal.add_project("lab", organization_id="other")
    assert f"more than one project with name 'lab': {ours}, {theirs}" in projects.error(name="lab")
    assert [request.query for request in metal.seen("GET /projects")] == [
        {"name": ["lab"], "per_page": ["100"]} | page for page in ({}, {"page": ["2"]}, {"page": ["3"]})]
    assert projects(name="lab", organization_id="other")["id"] == theirs


def test_a_project_outlasts_its_devices(projects, metal, lab):
    device = metal.devices[metal.add_device(lab, "cp-1")]
    assert "422 Unprocessable Entity: Cannot delete a project that" in projects.error(name="lab", state="absent")
    device["_states"] = ["deprovisioning"] * 3 + ["deleted"]
    assert projects(name="lab", state="absent")["changed"] and not metal.projects


def test_life_cycle_of_a_reservation(blocks, metal, lab):
    metal.add_ip(lab, details="vip", management=True)
    metal.add_ip(lab, details="vip", metro="da")
    metal.add_ip(lab, details="other", tags=["lab"])
    metal.ip_states = ["pending", "pending", "created"]
    created, updated = blocks.check_life_cycle(
        create={"description": "vip", "metro": "NY", "quantity": 4, "tags": ["lab"]}, update={"tags": ["b", "a"]},
        immutable={"quantity": 8, "metro": "da", "type": "global_ipv4"}, by_id=True)
    assert (created["state"], created["cidr_notation"], created["details"]) == ("created", "198.51.103.0/30", "vip")
    assert (updated["quantity"], updated["tags"], len(metal.ips)) == (4, ["b", "a"], 3)


def test_a_reservation_is_found_by_its_tags(blocks, metal):
    made, named = blocks.results({"type": "global_ipv4", "tags": ["vip"]},
                                 {"type": "global_ipv4", "tags": ["vip"], "details": "ingress"})
    assert (named["id"], named["details"], made["quantity"], len(metal.ips)) == (made["id"], "ingress", 1, 1)


def test_reservations_that_are_refused(blocks, metal):
    metal.ip_states = ["pending", "denied"]
    vip = {"details": "vip", "metro": "ny"}
    blocks.check_errors({
        "give it details or tags": {"metro": "ny"},
        "needs a metro": {"details": "vip"},
        "takes no metro": vip | {"type": "global_ipv4"},
        "a power of two up to 256": vip | {"quantity": 3},
        "The request needs approval": vip | {"fail_on_approval_required": True},
        "was denied": vip,
    })
    assert len(metal.writes) == 2


def test_life_cycle_of_a_device(devices, metal, lab):
    metal.add_device(lab, "cp-10")
    created, updated = devices.check_life_cycle(
        create={"hostname": "cp-1", "userdata": "#!/bin/sh\necho \"$(id)\"\n"},
        update={"tags": ["cp"], "description": "first"},
        immutable={"metro": "da", "plan": "m3.large.x86", "operating_system": "debian_12"})
    assert [created[key] for key in ("state", "access_public_ipv4", "access_private_ipv4", "access_public_ipv6",
                                     "private_ipv4_gateway")] == ["active", "192.0.2.3", "10.8.0.3", "2001:db8::3",
                                                                  "10.8.0.2"]
    assert metal.devices[created["id"]]["userdata"] == "#!/bin/sh\necho \"$(id)\"\n"
    assert metal.seen("PUT .*")[0].json == {"tags": ["cp"], "description": "first"}
    assert (updated["metro"], updated["plan"]) == ("ny", "c3.small.x86")


def test_userdata_and_the_root_password_are_not_shown(devices, metal):
    run = devices.play(devices.task({"hostname": "a", "userdata": "first-script"}),
                       devices.task({"hostname": "a", "userdata": "second-script"}), flags=("-vvv",), status=0)
    assert [result["status"] for result in run.results] == ["changed", "changed"]
    assert "-script" not in run.output and "root-password" not in run.output


SIX = [f"node-{number}" for number in range(6)]


def all_were_ordered_before_any_was_awaited(metal):
    kinds = [request.method for request in metal.seen("POST .*|GET /devices/.*")]
    return kinds[:7] == ["POST"] * 6 + ["GET"] and {device["state"] for device in metal.devices.values()} == {"active"}


def test_listed_devices_are_awaited_together(devices, metal):
    result = devices(devices=[{"hostname": name} for name in SIX[:5]] + [{"name": SIX[5], "plan": "large"}])
    assert all_were_ordered_before_any_was_awaited(metal)
    assert [device["hostname"] for device in result["devices"]] == SIX
    assert [device["plan"] for device in result["devices"][4:]] == ["c3.small.x86", "large"]


def test_a_loop_awaits_its_devices_together(devices, metal):
    task = devices.task({"hostname": "{{ item }}-{{ 1000000 | random }}"}, loop=[*SIX[:3], "no", *SIX[3:]],
                        when="item != 'no'", register="made", failed_when="made.state != 'active'")
    results = devices.play(task, status=0).results[0]["result"]["results"]
    assert all_were_ordered_before_any_was_awaited(metal) and len(metal.devices) == 6
    assert results.pop(3)["skipped"] and [result["item"] for result in results] == SIX
    assert all(result["changed"] and result["diff"] and result["access_public_ipv4"] for result in results)


def test_a_device_that_is_lost_fails_only_its_own_item(devices, metal):
    metal.intercept("GET /devices/.*", lambda _: Reply(404, {"error": "Not found"}))
    lost, kept = devices.play(devices.task({"hostname": "{{ item }}"}, loop=SIX[:2]),
                              status=2).results[0]["result"]["results"]
    assert "has disappeared" in lost["msg"] and lost["changed"] and lost["id"] in metal.devices
    assert kept["state"] == "active" and len(metal.devices) == 2


def test_a_paced_loop_awaits_each_device_in_turn(devices, metal):
    devices.play(devices.task({"hostname": "{{ item }}"}, loop=SIX, loop_control={"pause": 0}), status=0)
    assert not all_were_ordered_before_any_was_awaited(metal)


def test_a_loop_without_wait_and_then_with_it(devices, metal):
    run = devices.play(devices.task({"hostname": "{{ item }}", "wait": False}, loop=SIX),
                       devices.task({"hostname": "{{ item }}"}, loop=SIX), status=0)
    assert all_were_ordered_before_any_was_awaited(metal)
    assert [result["status"] for result in run.results] == ["changed", "ok"]


def test_devices_of_several_hosts_are_awaited_together(project, devices, metal):
    def active_only_when_all_exist(request):
        reply = metal.serve(request)
        return reply if len(metal.devices) == 6 else Reply(200, reply.body | {"state": "provisioning"})

    project.write("hosts", "node-[0:5] ansible_connection=local\n")
    metal.intercept("GET /devices/.*", active_only_when_all_exist, times=10**6)
    devices.play(devices.task({"hostname": "{{ inventory_hostname }}", "wait_timeout": 30}), flags=("--forks", "6"),
                 status=0)
    assert sorted(device["hostname"] for device in metal.devices.values()) == SIX


def test_an_active_device_is_awaited_until_it_has_addresses(devices, metal):
    metal.device_states = ["queued", "active"]
    metal.intercept("GET /devices/.*", lambda request: Reply(200, metal.serve(request).body | {"ip_addresses": []}))
    assert devices(hostname="a")["access_public_ipv4"] == "192.0.2.1"


def test_devices_that_fail(devices, metal, lab):
    for _ in range(2):
        metal.add_device(lab, "twin")
    metal.add_device(lab, "locked", locked=True)
    metal.add_device(lab, "broken", states=["queued", "provisioning", "failed"])
    metal.add_device(lab, "vanishing", states=["queued", "provisioning", "deleted"])
    metal.add_device(lab, "slow", states=["provisioning"])
    metal.keys.clear()
    devices.check_errors({
        "more than one device with hostname 'twin'": {"hostname": "twin"},
        "Cannot delete a locked device": {"hostname": "locked", "state": "absent"},
        "failed to provision": {"hostname": "broken"},
        "has disappeared": {"hostname": "vanishing"},
        "(it is provisioning)": {"hostname": "slow", "provisioning_wait_seconds": 0.02},
        "while it is provisioning": {"hostname": "slow", "state": "absent", "wait": False},
        "must have at least one SSH key": {"hostname": "new"},
        "creating it needs: plan, operating_system": {"hostname": "new", "plan": None, "operating_system": None},
        "creating it needs: metro": {"hostname": "new", "metro": None},
        "both hostname and project_id": {"devices": [{"plan": "large"}]},
    })


def test_a_device_is_removed_once_it_is_provisioned(devices, metal, lab):
    metal.add_device(lab, "a", states=["queued", "queued", "provisioning", "active"])
    devices(hostname="a", state="absent", force_delete=True)
    assert [(request.status, request.query) for request in metal.seen("DELETE .*")] == [
        (204, {"force_delete": ["true"]})]


@pytest.mark.parametrize("status", [403, 404])
def test_what_is_deleted_counts_as_gone(devices, sessions, metal, status):
    metal.deleted_status = status
    device_id = sessions.common["device_id"]
    metal.devices[device_id]["state"] = "deleted"
    assert not devices(id=device_id, project_id=None, state="absent")["changed"]
    assert not sessions(state="absent")["changed"]
    assert "there is no device with id" in sessions.error()


def test_a_read_only_keys_403_does_not_count_as_gone(projects, devices, sessions, metal):
    sessions()
    metal.read_only = True
    for module, arguments in ((sessions, {}), (devices, {"hostname": "cp-1"}), (projects, {"name": "lab"})):
        assert "403 Forbidden: This key is read-only" in module.error(**arguments, state="absent")


def test_life_cycle_of_a_bgp_session(sessions, metal, lab):
    metal.bgp_configs[lab]["md5"] = MD5
    sessions(address_family="ipv6")
    created, updated = sessions.check_life_cycle(create={}, update={"default_route": True},
                                                 immutable={"address_family": "ipv6", "device_id": "other"}, by_id=True)
    assert (created["address_family"], created["default_route"], updated["default_route"]) == ("ipv4", False, True)
    assert [created["neighbor"][key] for key in ("address_family", "peer_as", "md5_password")] == [4, 65530, "*" * 8]
    assert [session["address_family"] for session in metal.sessions.values()] == ["ipv6"]


def test_a_session_needs_bgp_and_survives_a_rival(sessions, metal, lab):
    config = metal.bgp_configs.pop(lab)
    assert "BGP is not enabled" in sessions.error()
    metal.bgp_configs[lab] = config
    metal.intercept("POST .*", lambda request: metal.serve(request) and metal.serve(request))
    assert [sessions()["id"]] == list(metal.sessions)


def test_creates_whose_replies_are_lost_happen_once(projects, keys, blocks, devices, sessions, metal):
    metal.lose_reply("POST .*", times=6)
    run = projects.play(projects.task({"name": "new", "bgp_config": {}}), keys.task({"label": "ops", "key": KEY}),
                        blocks.task({"details": "vip", "metro": "ny"}), devices.task({"hostname": "new"}),
                        sessions.task({}), status=0)
    assert [result["status"] for result in run.results] == ["changed"] * 5
    assert len(metal.writes) == len(set(metal.writes)) == 6


def test_the_collections_names(project, metal, lab):
    login = {"metal_api_url": metal.url, "metal_api_token": metal.arguments["api_token"], "metal_ua_prefix": "ci"}
    tasks = {"metal_project": {"id": lab}, "metal_project_ssh_key": {"project_id": lab, "key": OTHER_KEY},
             "metal_ssh_key": {"label": "a", "state": "absent"}, "metal_device": {"id": metal.add_device(lab, "a")},
             "metal_reserved_ip_block": {"id": metal.add_ip(lab)}, "metal_bgp_session": {"id": "a", "state": "absent"}}
    run = Module(project, metal, "").play(*({f"equinix.cloud.{name}": login | arguments}
                                            for name, arguments in tasks.items()), status=0)
    assert run.results[3]["result"]["metal_state"] == "active"
    assert {request.headers["User-Agent"] for request in metal.requests} == {"ci prov"} and not metal.writes


def test_the_example_playbook(project, metal):
    def play(*flags):
        return project.run("play", REPOSITORY / "playbooks/equinix.yml", "-e", "poll_interval=0.002", "-e",
                           f"key_file={project.write('key.pub', KEY)}", *flags, env=metal.environment,
                           status=0).recap["localhost"]["changed"]

    assert (play("--check"), metal.writes) == (5, [])
    assert (play(), play(), len(metal.devices), len(metal.sessions)) == (5, 0, 6, 6)
    assert (play("--tags", "remove"), play("--tags", "remove"), metal.projects, metal.ips) == (3, 0, {}, {})


def test_a_plan_knows_the_id_of_what_exists_and_not_of_what_is_new(project, metal, lab):
    project.write_tasks("""
        - {name: old, equinix_project: {name: lab, backend_transfer_enabled: true}, register: old}
        - {name: new, equinix_project: {name: shop}, register: new}
        - {name: old id, copy: {content: "{{ old.id }}", dest: old}}
        - {name: new id, copy: {content: "{{ new.id }}", dest: new}}
    """)
    plan = plan_of(project, env=metal.environment, status=2)
    assert (listed(plan, "changes"), listed(plan, "unknown")) == (["old", "new", "old id"], ["new id"])
    assert lab in plan["changes"][2]["diff"] and metal.writes == []
