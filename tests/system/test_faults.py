"""Hosts that are odd or break down, and runs that are cut short."""

import signal
import tarfile

import pytest

from support.testbed import booted
from support.web import outcomes

CUT = "pkill -KILL -f '^sshd(-session)?: root'"
LEFTOVERS = "find /tmp /media /root /etc -name '.prov*'; pgrep -af 'slee[p] 600' || :"
WAIT = "n=0; until {}; do n=$((n + 1)); [ $n -lt 200 ]; sleep 0.1; done"
# Stands in for a slow curl or tar.
SLOW = '#!/bin/sh\ncase $1 in --version) exit;; esac; touch /run/began; exec sleep 600\n'


@pytest.fixture(scope="module")
def host():
    with booted(packages=["tcsh", "procps"]) as own:
        own.sh("apt-get update; apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "
               "tcsh procps")
        yield own


@pytest.fixture(autouse=True)
def archive(project):
    with tarfile.open(project.path / "a.tar", "w") as made:
        made.add(project.write("member", "x" * 300_000), "member")


def test_a_job_survives_a_lost_connection(project, host):
    host.sh("cat >/etc/systemd/system/cutter.service",
            stdin=f'[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/sh -c "sleep 0.3; {CUT}; sleep 1"\n'
                  "[Install]\nWantedBy=default.target\n")
    seen = outcomes(
        project, host.inventory(),
        first={"shell": "echo $SSH_CLIENT"},
        polled={"shell": f"sleep 0.3; {CUT}; sleep 1; echo done", "async": 60, "poll": 1},
        second={"shell": "echo $SSH_CLIENT"},
        unit={"systemd": {"name": "cutter", "state": "started", "enabled": True}, "async": 60, "poll": 0},
        third={"shell": "echo $SSH_CLIENT"},
    )
    assert not [name for name, result in seen.items() if result["failed"]], seen
    assert seen["polled"]["stdout"] == "done"
    assert len({seen[name]["stdout"] for name in ("first", "second", "third")}) == 3
    assert host.sh("systemctl is-active cutter; systemctl is-enabled cutter") == "active\nenabled\n"
    assert host.sh("ls /root/.ansible_async") == seen["unit"]["ansible_job_id"] + "\n"


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL", "sshd"])
@pytest.mark.parametrize("task", ["get_url: url=http://127.0.0.1:9/x dest=/media/x",
                                  "unarchive: src=file:///etc/passwd remote_src=true dest=/media"])
def test_a_run_that_is_cut_short_leaves_nothing(project, host, task, how):
    host.sh("rm -rf /run/began /opt/slow; mkdir /opt/slow; cd /opt/slow; tee curl >tar; chmod +x *", stdin=SLOW)
    project.write_tasks(f"- {task}", environment={"PATH": "/opt/slow:/usr/bin:/bin"})
    process = project.start("play", "site.yml", "-i", host.inventory())
    host.sh(WAIT.format("[ -e /run/began ]"))
    if how == "sshd":
        host.sh(CUT)
        assert "was lost" in project.finish(process, status=4).output
    else:
        process.send_signal(signal.Signals[how])
        project.finish(process)
    host.exec("sh", "-ec", WAIT.format(f'[ -z "$({LEFTOVERS})" ]'))
    assert host.sh(LEFTOVERS + "; ls -A /media") == ""


def test_csh_with_a_banner_no_home_and_noexec_on_tmp(project, host):
    project.write("s.sh", '#!/bin/sh\necho "$1"\n')
    project.write_tasks("""
        - setup:
        - {script: s.sh "a!b $x", register: ran, failed_when: 'not ran.stdout.startswith("a!b")'}
        - unarchive: src=a.tar dest=/tmp
        - {command: id -u, become: true, register: who, failed_when: who.stdout != "0"}
        - {script: s.sh x, become: true, become_user: nobody}
    """)
    host.sh("""usermod -s /bin/tcsh -d /nowhere pwsudoer; mount -t tmpfs -o noexec none /tmp
        echo 'echo -n Welcome' >>/etc/csh.cshrc
        echo 'AuthorizedKeysFile /home/%u/.ssh/authorized_keys .ssh/authorized_keys' >/etc/ssh/sshd_config.d/keys.conf
        systemctl restart ssh""")
    try:
        project.play(inventory=host.inventory("password"), status=0)
        assert host.sh("ls -A /tmp") == "member\n"
    finally:
        host.sh("umount -l /tmp")


@pytest.mark.parametrize("spoil, cause", [("cat /dev/zero >fill || :", "No space left on device"),
                                          ("mount -o remount,ro /mnt", "Read-only file system")])
def test_a_disk_that_takes_nothing(project, host, spoil, cause):
    host.sh(f"mount -t tmpfs -o size=64k none /mnt; cd /mnt; echo old >f; {spoil}")
    key = host.sh("cat /etc/ssh/ssh_host_ed25519_key.pub").strip()
    try:
        before = host.sh("ls -A /mnt; cat /mnt/f")
        seen = outcomes(
            project, host.inventory(),
            get_url={"get_url": {"url": "file:///etc/passwd", "dest": "/mnt/f", "force": True}},
            unarchive={"unarchive": {"src": "a.tar", "dest": "/mnt"}},
            synchronize={"synchronize": {"src": "member", "dest": "/mnt/f"}},
            sysctl={"sysctl": {"name": "vm.swappiness", "value": 1, "sysctl_file": "/mnt/f", "reload": False}},
            mount={"mount": {"path": "/x", "src": "y", "fstype": "z", "state": "present", "fstab": "/mnt/f"}},
            cron={"cron": {"name": "x", "job": "y", "user": "root", "cron_file": "/mnt/f"}},
            key={"authorized_key": {"user": "root", "key": key, "path": "/mnt/f", "manage_dir": False}},
            job={"command": "true", "async": 5, "vars": {"ansible_async_dir": "/mnt"}},
        )
        assert {name: result.get("msg") for name, result in seen.items() if cause not in result.get("msg", "")} == {}
        assert host.sh("ls -A /mnt; cat /mnt/f") == before and host.sh(LEFTOVERS) == ""
    finally:
        host.sh("umount -l /mnt")
