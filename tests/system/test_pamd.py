"""pamd, on a host without Python."""

import re

from support.lifecycle import check_change

SERVICE = ("#%PAM-1.0\r\nauth\trequired  pam_env.so  a=1 \\\n  b\n  # why\n"
           "auth [success=1   default=ignore] pam_unix.so [x=a b]  # note\n"
           "session optional pam_motd.so\nsession optional pam_motd.so noupdate\n@include   common")
TASK = "- pamd: {path: /tmp, name: service, %s}\n"
ENV = "type: auth, control: required, module_path: pam_env.so, "
UNIX = "type: auth, control: '[success=1 default=ignore]', module_path: pam_unix.so, "
MOTD = "type: session, control: optional, module_path: pam_motd.so, "
NEW = "new_type: auth, new_control: requisite, new_module_path: "


def test_every_state(project, busybox):
    busybox.sh("cat >/tmp/service", SERVICE)
    made = check_change(project, busybox, "".join(TASK % task for task in [
        ENV + "state: args_present, module_arguments: 'n=1 a=2 d', backup: true",
        ENV + "state: args_absent, module_arguments: [b, a]",
        UNIX + NEW + "first.so, state: before",
        UNIX + NEW + "last.so, state: after, module_arguments: ['sep=,']",
        UNIX + "module_arguments: '[y=c d] nullok'",
        MOTD + "state: absent",
    ]), "cat /tmp/service")
    assert re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}", "NOW", made.after).splitlines() == [
        "#%PAM-1.0", "# Updated by Ansible - NOW", "auth       required pam_env.so a=2 d n=1", "  # why",
        "auth       requisite first.so", "auth       [success=1 default=ignore] pam_unix.so [y=c d] nullok # note",
        "auth       requisite last.so sep=,", "@include   common"]
    results = [event["result"] for event in made.run.results]
    assert [result["change_count"] for result in results] == [1, 1, 1, 1, 1, 2]
    busybox.sh(f"cmp - {results[0]['backupdest']}", SERVICE)
    check_change(project, busybox, TASK % (ENV + "new_control: '[default=die]'"), "grep die /tmp/service")


def test_bad_input_is_named(project, busybox):
    cases = {
        ENV + "new_control: bogus": "Rule control, bogus, is not valid",
        ENV + "new_control: '[a=ok]'": "Rule control value, a,",
        ENV + "new_control: '[success=no]'": "Rule control action, no,",
        ENV + "state: before": "missing: new_control, new_type, new_module_path",
        ENV + "state: args_absent": "missing: module_arguments",
        ENV + "module_arguments: 'a#b'": "PAM cannot read 'a#b'",
        ENV + "state: absent": "/tmp/missing: it does not exist",
    }
    project.write_tasks("".join(TASK.replace("service", "missing") % task for task in cases), ignore_errors=True)
    events = project.play("--output", "json", inventory=busybox.inventory(), status=0).results
    for event, expected in zip(events, cases.values(), strict=True):
        assert expected in event["result"]["msg"]
