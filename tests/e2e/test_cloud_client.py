"""What all cloud modules share: TLS, deadlines, retries and the care of credentials."""

import signal
import time

import pytest

from support.cloud import Module
from support.fake_api import FakeApi, Reply, make_certificate
from support.fake_equinix import TOKEN, FakeEquinix

KEY = {"label": "ops", "key": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFirst"}


@pytest.fixture
def metal():
    with FakeEquinix() as fake:
        yield fake


@pytest.fixture
def keys(project, metal):
    return Module(project, metal, "equinix_ssh_key", **metal.arguments)


def progress(run):
    return [event["message"] for event in run.events if event["event"] == "progress"]


def test_tls_is_verified(project, tmp_path):
    certificate = make_certificate(tmp_path)
    with FakeEquinix(certificate=certificate) as metal:
        keys = Module(project, metal, "equinix_ssh_key", **metal.arguments)
        run = keys.play(keys.task(KEY), status=2)
        assert "certificate verify failed" in run.results[0]["error"]["message"]
        assert not metal.requests and not progress(run)
        results = keys.results(KEY | {"ca_cert": str(certificate)}, KEY | {"validate_certs": False})
        assert [result["changed"] for result in results] == [True, False]


def test_tasks_share_a_connection(keys, metal):
    keys.results(KEY, KEY | {"label": "new"}, KEY, KEY | {"state": "absent"})
    assert (len(metal.requests), metal.connections) == (8, 1)


def test_credentials_come_from_the_tasks_environment(project, metal):
    keys = Module(project, metal, "equinix_ssh_key", api_url=metal.url)
    run = keys.play(keys.task(KEY, environment=metal.environment), keys.task(KEY), status=2)
    assert run.results[0]["status"] == "changed"
    assert "the parameter api_token, or the variable METAL_AUTH_TOKEN" in run.results[1]["error"]["message"]


def test_a_request_from_a_remote_host(project, keys, sshd):
    project.write("hosts", sshd.inventory("h1"))
    assert [result["changed"] for result in keys.results(KEY, KEY)] == [True, False]


def test_retry_after_is_obeyed_and_a_create_follows_a_new_look(keys, metal):
    metal.fail("POST .*", Reply(429, {"error": "slow down"}, {"Retry-After": "1"}))
    metal.fail("POST .*", None)
    run = keys.play(keys.task(KEY), status=0)
    assert progress(run)[0] == f"trying again in 1.0 s: POST {metal.url}/ssh-keys: 429 Too Many Requests: slow down"
    assert [request.method for request in metal.requests] == ["GET", "POST"] * 3
    assert len(metal.keys) == 1


@pytest.mark.parametrize("reply, requests, message", [
    (Reply(503, "<p>down</p>"), 6, "503 Service Unavailable: <p>down</p>"),
    (Reply(429, {"error": "later"}, {"Retry-After": "86400"}), 1, "429 Too Many Requests: later"),
    (Reply(422, {"errors": ["a", f"b {TOKEN}"]}), 1, "422 Unprocessable Entity: a, b ********"),
    (Reply(200, "<p>log in to the proxy</p>"), 1, "200 OK: the reply is not JSON"),
    (Reply(200, {"ssh_keys": 7}), 1, "200 OK: the reply is not a list"),
])
def test_a_failed_look_creates_nothing(keys, metal, reply, requests, message):
    metal.fail("GET .*", reply, times=100)
    assert keys.error(**KEY) == f"GET {metal.url}/ssh-keys: {message}"
    assert len(metal.requests) == requests


def test_a_credential_does_not_follow_a_redirect_to_another_host(keys, metal):
    with FakeApi() as other:
        metal.fail("GET .*", Reply(302, headers={"Location": f"{other.url}/ssh-keys"}))
        keys.error(**KEY)
        assert [request.headers["X-Auth-Token"] for request in other.requests] == [None]


def test_a_name_stays_one_segment_of_the_path(keys, metal):
    keys.check_errors({"404 Not Found": KEY | {"project_id": "a b/c&d?"}, "empty or only dots": {"id": ".."},
                       "project_id is empty": KEY | {"project_id": ""}})
    assert [request.path for request in metal.requests] == ["/projects/a%20b%2Fc%26d%3F/ssh-keys"]


def test_a_request_has_a_deadline(keys, metal):
    metal.intercept("GET .*", lambda request: time.sleep(1.2))
    run = keys.play(keys.task(KEY | {"api_timeout": 1}), status=0)
    assert "timed out" in progress(run)[0]


def test_an_interrupt_ends_a_wait(project, metal):
    lab = metal.add_project("lab")
    arguments = metal.arguments | {"id": metal.add_device(lab, "a", states=["queued"]), "poll_interval": 20,
                                   "wait_timeout": 20}
    project.write_tasks(f"- equinix_device: {arguments}")
    process = project.start("play", "site.yml", "-i", "hosts", "-v")
    assert any(b"waiting for the device" in line for line in process.stdout)
    process.send_signal(signal.SIGINT)
    run = project.finish(process)
    assert run.status != 0 and "gave up" not in run.output and len(metal.requests) == 1
