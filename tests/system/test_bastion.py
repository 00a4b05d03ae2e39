"""Hosts that only a bastion can reach."""

import uuid

import pytest

from support.logins import attempt
from support.testbed import booted

CROWD = 50


@pytest.fixture(scope="module")
def hosts():
    """A Debian host with sshd's default MaxStartups and a BusyBox one, each the other's bastion."""
    network = uuid.uuid4().hex[:8]
    with booted("debian", network=network) as debian, booted("busybox", network=network) as busybox:
        debian.sh("sed -i /pam_systemd/d /etc/pam.d/common-session")
        yield debian, busybox


def behind(project, bastion, target, args, count):
    known = project.write("known", "".join((host.folder / "known_hosts").read_text() for host in (bastion, target)))
    project.write(project.home / ".ssh/config",
                  f"User root\nUserKnownHostsFile {known}\n"
                  f"Host gate\n HostName {bastion.address}\n IdentityFile {bastion.folder}/key\n")
    variables = {"ansible_host": target.private_address, "ansible_ssh_private_key_file": f"{target.folder}/key",
                 "ansible_ssh_common_args": args}
    return {f"h{i}": variables for i in range(count)}


def logins(debian):
    return debian.sh("journalctl --sync; journalctl -u ssh").count("Accepted publickey")


def test_the_controller_cannot_reach_them(project, hosts):
    assert "cannot connect to" in attempt(project, behind(project, *hosts, "", 1), status=4)["h0"]


@pytest.mark.parametrize("args, flags", [("", ["--jump", "gate"]), ("-o ProxyCommand='ssh -W %h:%p gate'", [])])
def test_a_crowd_shares_one_login(project, hosts, args, flags):
    debian, busybox = hosts
    before = logins(debian)
    found = attempt(project, behind(project, debian, busybox, args, CROWD), *flags, command="hostname")
    assert set(found.values()) == {"busybox"}
    assert logins(debian) == before + 1


def test_a_crowd_behind_busybox(project, hosts):
    debian, busybox = hosts
    found = attempt(project, behind(project, busybox, debian, "-J gate", CROWD), command="hostname")
    assert set(found.values()) == {"debian"}


def test_other_commands_start_no_faster_than_the_bastion_allows(project, hosts):
    debian, busybox = hosts
    args = f"-o ProxyCommand='ssh -F {project.home}/.ssh/config -o KexAlgorithms=curve25519-sha256 gate nc %h %p'"
    found = attempt(project, behind(project, busybox, debian, args, 25), command="hostname")
    assert set(found.values()) == {"debian"}
