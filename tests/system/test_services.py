"""service, systemd_service and sysvinit, with the real systemd, update-rc.d and OpenRC."""

import pytest

from support.lifecycle import check_change, check_lifecycle
from support.testbed import booted

UNIT = "[Service]\nExecStart=/bin/sleep 999\nExecReload=/bin/touch /run/reloaded\n[Install]\nWantedBy=default.target\n"
INIT_SCRIPT = """#!/bin/sh
### BEGIN INIT INFO
# Provides: legacy
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in
start) echo "$*" >/run/legacy ;;
stop) rm -f /run/legacy ;;
status) [ -e /run/legacy ] || exit 3 ;;
esac
"""
OPENRC_SCRIPT = """#!/sbin/openrc-run
command=/bin/sleep command_args=998 command_background=yes pidfile=/run/napper.pid
"""


@pytest.fixture(scope="module")
def host():
    with booted("debian", packages=["openrc"]) as own:
        own.sh("cat >/lib/systemd/system/demo.service", stdin=UNIT)
        yield own


def play(project, host, tasks, status=0):
    project.write_tasks(tasks)
    return project.play("--output", "json", inventory=host.inventory(), status=status)


def test_a_unit_is_started_and_enabled(project, host):
    made = check_lifecycle(project, host, probe="systemctl is-active demo; systemctl is-enabled demo",
                           present="- service: name=demo state=started enabled=true daemon_reload=true",
                           absent="- ansible.builtin.systemd: name=demo state=stopped enabled=false",
                           login="sudo", become=True)
    assert made.after == "active\nenabled\n"


def test_a_unit_that_dies_just_after_its_start_is_started_again(project, host):
    host.sh("cat >/lib/systemd/system/frail.service",
            "[Service]\nExecStart=/bin/sh -c '[ ! -e /run/frail ] || exec sleep 999; sleep 1; touch /run/frail'\n")
    run = play(project, host, "- command: systemctl start frail\n- service: name=frail state=started")
    assert run.results[1]["status"] == "changed"
    again = play(project, host, "- service: name=frail state=started").results[0]
    assert (again["status"], again["round_trips"]) == ("ok", 1)


def test_a_unit_is_masked(project, host):
    made = check_lifecycle(project, host, probe="systemctl is-enabled demo", present="- service: name=demo masked=true",
                           absent="- systemd_service: name=demo masked=false")
    assert made.after.startswith("masked")


def test_a_unit_is_enabled_for_all_users(project, host):
    host.sh("cat >/etc/systemd/user/own.service", stdin=UNIT)
    check_lifecycle(project, host, probe="systemctl --global is-enabled own",
                    present="- systemd: name=own enabled=true scope=global",
                    absent="- systemd: name=own enabled=false scope=global")


def test_restart_reload_and_status(project, host):
    play(project, host, """
        - systemd: name=demo state=reloaded
        - {service: name=demo state=started, register: first, name: settled}
        - service: name=demo state=restarted
        - {systemd: name=demo state=reloaded, register: second}
        - systemd: name=demo state=stopped
        - assert:
            that: [first is not changed, first.status.ActiveState == 'active', second.state == 'started',
                   first.status.MainPID != second.status.MainPID, "'/bin/sleep 999' in first.status.ExecStart"]
    """)
    host.sh("test -e /run/reloaded")


@pytest.mark.parametrize("arguments, message", [
    ("{name: '--now $(touch /run/ran)', state: started}", "Could not find the requested service"),
    ("{name: 'dem*', state: stopped}", "glob patterns"),
    ("{name: ../../bin/true, state: started, use: sysvinit}", "Could not find the requested service"),
    ("{name: demo, masked: true, use: sysvinit}", "'masked' needs systemd"),
])
def test_bad_requests_are_refused(project, host, arguments, message):
    assert message in play(project, host, f"- service: {arguments}", status=2).output
    host.sh("test ! -e /run/ran")


def test_an_init_script(project, host):
    host.sh("cat >/etc/init.d/legacy; chmod +x /etc/init.d/legacy", stdin=INIT_SCRIPT)
    made = check_lifecycle(project, host, probe="cat /run/legacy; find /etc/rc2.d -name 'S*legacy'",
                           present="- sysvinit: {name: legacy, state: started, enabled: true, arguments: a b}",
                           absent="- service: name=legacy state=stopped enabled=false use=sysvinit")
    assert made.after == "start a b\n/etc/rc2.d/S01legacy\n"


def test_init_scripts_are_found_on_busybox(project, busybox):
    busybox.sh("mkdir -p /etc/init.d; cat >/etc/init.d/legacy; chmod +x /etc/init.d/legacy", stdin=INIT_SCRIPT)
    try:
        check_lifecycle(project, busybox, probe="cat /run/legacy", present="- service: name=legacy state=started",
                        absent="- service: name=legacy state=stopped")
        run = play(project, busybox, "- service: name=legacy state=started pattern=sbin/dropbear")
        assert run.results[0]["status"] == "ok"
        assert "install the package systemd" in play(project, busybox, "- systemd: name=a", status=2).output
    finally:
        busybox.sh("rm -r /etc/init.d")


def test_openrc(project, host):
    """OpenRC runs beside systemd once it believes that it booted the host."""
    host.sh("apt-get install -y openrc; mkdir -p /run/openrc; echo default >/run/openrc/softlevel")
    host.sh("cat >/etc/init.d/napper; chmod +x /etc/init.d/napper; rc-update -u", stdin=OPENRC_SCRIPT)
    made = check_lifecycle(project, host, probe="rc-service napper status 2>&1; rc-update show default",
                           present="- service: name=napper state=started enabled=true use=openrc",
                           absent="- service: name=napper state=stopped enabled=false use=openrc")
    assert "status: started" in made.after and "napper | default" in made.after

    host.sh("mv /run/systemd/system /run/systemd/hidden")
    try:
        found = check_change(project, host, "- service: name=napper state=started", "rc-service napper status 2>&1")
    finally:
        host.sh("mv /run/systemd/hidden /run/systemd/system")
    assert "stopped" in found.before and "started" in found.after
