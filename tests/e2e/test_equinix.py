"""The modules for Equinix Metal, on a fake."""

import pytest

from support.cloud import Module
from support.fake_equinix import FakeEquinix

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFirst ops@laptop"
OTHER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOther"


@pytest.fixture
def metal():
    with FakeEquinix() as fake:
        yield fake


@pytest.fixture
def keys(project, metal):
    return Module(project, metal, "equinix_ssh_key", **metal.arguments)


def test_life_cycle_of_a_key(keys, metal):
    created, updated = keys.check_life_cycle(create={"label": "ops", "key": KEY},
                                             update={"label": "ops & more", "tags": ["a"]}, immutable=None)
    assert (created["key"], updated["label"]) == (KEY, "ops & more") and created["fingerprint"]
    assert metal.writes == ["POST /ssh-keys", f"PUT /ssh-keys/{created['id']}", f"DELETE /ssh-keys/{created['id']}"]


def test_a_key_is_found_without_its_comment_and_then_by_label(keys, metal):
    key_id = metal.add_key("ops", KEY)
    assert keys.check_no_change({"key": KEY.replace("ops@laptop", "other\n")})["id"] == key_id
    assert keys(label="ops", key=OTHER_KEY)["id"] == key_id
    assert metal.keys[key_id]["key"] == OTHER_KEY


def test_a_lost_create_leaves_one_key(keys, metal):
    metal.lose_reply("POST /ssh-keys")
    assert keys(label="ops", key=KEY)["changed"]
    assert [str(request) for request in metal.requests] == ["GET /ssh-keys", "POST /ssh-keys", "GET /ssh-keys"]
