"""The network modules on hosts without Python, curl or GNU wget, against a service that only the host can see."""

import hashlib

import pytest

from support.lifecycle import check_lifecycle
from support.web import outcomes

BASE = "http://inside.test:8099"
KEYS = "/root/.ssh/authorized_keys"
# Stands in for shutdown: it cuts every connection, and a moment later the host has another boot's identity.
SHUTDOWN = """#!/bin/sh
printf '[%s]' "$@" >/tmp/told
setsid sh -c 'sleep 1; echo new >/tmp/boot; sleep 1; touch /tmp/ready' </dev/null >/dev/null 2>&1 &
for process in /proc/[0-9]*; do
    case $(tr '\\0' ' ' <$process/cmdline) in
    'sshd: root'* | 'sshd-session: root'*) kill -9 ${process#/proc/} ;;
    esac
done
"""


@pytest.fixture(scope="module", params=["debian", "busybox"])
def host(request, busybox):
    """Serves /tmp/www on its own loopback, under a name that only it knows."""
    host = request.getfixturevalue(request.param)
    host.sh("mkdir /tmp/www; cd /tmp/www; base64 -d >httpd; chmod +x httpd", busybox.sh("base64 /bin/busybox"))
    host.sh("""cd /tmp/www; echo inside >page; touch /etc/hosts; cp /etc/hosts hosts
               echo 127.0.0.1 inside.test >>/etc/hosts
               setsid ./httpd -f -p 127.0.0.1:8099 </dev/null >/dev/null 2>&1 & echo $! >pid""")
    assert host.exec("sh", "-c", "command -v curl || command -v python3").returncode
    yield host
    host.sh("kill $(cat /tmp/www/pid); cat /tmp/www/hosts >/etc/hosts; rm -r /tmp/www")


@pytest.fixture(params=["allowed", "forbidden"])
def forwarding(request, host):
    if request.param == "forbidden":
        host.sh(f"sed -i 's/^/no-port-forwarding /' {KEYS}")
    yield
    host.sh(f"sed -i 's/^no-port-forwarding //' {KEYS}")


@pytest.mark.usefixtures("forwarding")
def test_the_hosts_own_network(project, host):
    seen = outcomes(
        project, host.inventory(),
        open={"wait_for": {"host": "inside.test", "port": 8099, "timeout": 30}},
        closed={"wait_for": {"port": 8098, "state": "stopped", "timeout": 30}},
        never={"wait_for": {"port": 8098, "timeout": 0}},
        page={"uri": {"url": f"{BASE}/page", "return_content": True}},
        refused={"uri": {"url": "http://127.0.0.1:8098/"}},
        large={"get_url": {"url": f"{BASE}/httpd", "dest": "/tmp/www/copy", "force": True}},
    )
    assert [name for name, result in seen.items() if result["failed"]] == ["never", "refused"], seen
    assert seen["page"]["content"] == "inside\n"
    host.sh("cd /tmp/www; cmp httpd copy; rm copy")
    assert ".prov" not in host.sh("ls -a /tmp /var/tmp 2>/dev/null || :")


@pytest.mark.usefixtures("forwarding")
def test_one_connection_outlasts_many_short_channels(project, host):
    """The web server stays silent until it is asked, and sshd's greeting comes unasked."""
    project.write_tasks(f"""
        - {{shell: echo $SSH_CLIENT, register: first}}
        - {{wait_for: {{port: 8099, timeout: 20}}, with_sequence: count=20}}
        - {{wait_for: {{port: 22, search_regex: SSH, timeout: 20}}, with_sequence: count=8}}
        - {{uri: {{url: {BASE}/page}}, with_sequence: count=20}}
        - {{shell: echo $SSH_CLIENT, register: last, failed_when: last.stdout != first.stdout}}
    """)
    project.play(inventory=host.inventory(), status=0)


def test_get_url_comes_and_goes(project, host):
    digits = hashlib.sha256(b"inside\n").hexdigest()
    made = check_lifecycle(project, host, absent="- file: path=/tmp/got state=absent",
                           present=f"- get_url: url={BASE}/page dest=/tmp/got mode=0640 checksum=sha256:{digits}",
                           probe="stat -c %a /tmp/got && cat /tmp/got")
    assert made.after == "640\ninside\n"


def test_wait_for_connection(project, host):
    project.write_tasks("- wait_for_connection: timeout=30")
    for flags in [], ["--check"]:
        counts, = project.play(*flags, inventory=host.inventory(), status=0).recap.values()
        assert counts["changed"] == 0


def test_reboot_with_a_stand_in(project, debian):
    debian.sh("mkdir /tmp/bin; cat >/tmp/bin/shutdown; chmod +x /tmp/bin/shutdown; echo old >/tmp/boot", SHUTDOWN)
    fake = {"search_paths": ["/tmp/bin"], "boot_time_command": "cat /tmp/boot"}
    try:
        seen = outcomes(
            project, debian.inventory(),
            preview={"reboot": fake, "check_mode": True},
            untold={"stat": {"path": "/tmp/told"}},
            missing={"reboot": {"search_paths": ["/tmp/none"]}},
            refused={"reboot": {"reboot_command": "/bin/sh -c 'echo no >&2; exit 1'"}},
            stays={"reboot": fake | {"reboot_command": "/bin/true", "reboot_timeout": 0}},
            real={"reboot": fake | {"msg": "it's $(time)", "pre_reboot_delay": 130, "test_command": "ls /tmp/ready"}},
            after={"command": "cat /tmp/told /tmp/ready"},
        )
    finally:
        debian.sh("rm -rf /tmp/bin /tmp/boot /tmp/told /tmp/ready")
    assert seen["preview"]["changed"] and not seen["untold"]["stat"]["exists"]
    assert "Unable to find command" in seen["missing"]["msg"] and not seen["refused"]["rebooted"]
    assert seen["stays"]["msg"] == "Timed out waiting for last boot time check (timeout=0)"
    assert seen["real"]["changed"] and seen["real"]["rebooted"]
    assert (seen["after"]["rc"], seen["after"]["stdout"]) == (0, "[-r][2][it's $(time)]")
