"""A handler that was notified runs in the end, whatever stopped the run. See docs/resume.md."""

import signal

import pytest

OWED = "the handler 'restart' is still owed on h1"


def write_site(project, then="- {assert: {that: not broken | default(false)}}", handler="", **play):
    lines = "".join(f"  {key}: {value}\n" for key, value in ({"hosts": "all", "gather_facts": False} | play).items())
    project.write("site.yml", f"""-{lines[1:]}  tasks:
    - {{copy: {{content: new, dest: "{project.path}/{{{{ inventory_hostname }}}}.conf"}}, notify: restart}}
    {then}
  handlers:
    - name: restart
      shell: "{handler}echo {{{{ inventory_hostname }}}} >>{project.path}/restarts"
""")
    project.write("restarts", "")


def fail(project, *flags, **options):
    return project.play("-e", '{"broken": true}', *flags, **{"status": 2} | options)


def restarts(project):
    return project.read("restarts").split()


@pytest.mark.parametrize("strategy", ["linear", "free"])
def test_the_next_run_runs_it_once(project, strategy):
    write_site(project, strategy=strategy)
    fail(project)
    assert OWED in fail(project).stderr and restarts(project) == []
    assert OWED in project.play(status=0).stderr and restarts(project) == ["h1"]
    assert project.play(status=0).stderr == "" and restarts(project) == ["h1"]


@pytest.mark.parametrize("name, status", [("KILL", -signal.SIGKILL), ("INT", 99)])
def test_a_signal_in_the_task_that_notifies(project, name, status):
    write_site(project)
    project.write("site.yml", project.read("site.yml").replace("copy: {content: new, dest:", f"""shell: {{
        cmd: "touch h1.conf; read pid; kill -{name} $pid; while kill -0 $pid; do sleep 0.01; done",
        stdin: "{{{{ lookup('file', '/proc/self/stat').split()[0] }}}}", creates:"""))
    project.play(status=status)
    run = project.play(status=0)
    assert OWED in run.stderr and restarts(project) == ["h1"] and run.recap["h1"]["changed"] == 1


def test_a_failed_handler_waits_for_the_task_that_repairs_it(project):
    write_site(project, "- copy: {content: \"{{ state }}\", dest: state}", "grep -q good state && ",
               pre_tasks="[{meta: flush_handlers}, {debug: }]")
    project.play("-e", "state=bad", status=2)
    project.play("-e", "state=good", status=0)
    assert restarts(project) == ["h1"]


def test_it_runs_at_the_first_flush_after_its_task(project):
    write_site(project, "- {assert: {that: broken is undefined}}\n    - meta: flush_handlers\n"
                        "    - command: grep h1 restarts")
    fail(project)
    project.play(status=0)
    assert restarts(project) == ["h1"]


@pytest.mark.parametrize("command", [["play", "--check"], ["plan"]])
def test_check_mode_shows_it_and_leaves_it(project, command):
    write_site(project)
    project.write("site.yml", project.read("site.yml").partition("shell:")[0] + "copy: {content: h1, dest: restarts}")
    fail(project)
    for flags in [], ["--forget-handlers"]:
        run = project.run(*command, "site.yml", "-i", "hosts", *flags)
        assert (OWED in run.stderr and "restart" in run.stdout) == (not flags)
        assert run.stdout.count("RUNNING HANDLER") <= 1 and "times" not in run.stdout
    assert restarts(project) == []
    project.play(status=0)
    assert restarts(project) == ["h1"]


def test_check_mode_owes_nothing_and_makes_no_record(project):
    write_site(project)
    fail(project, "--check")
    assert list(project.home.iterdir()) == []


def test_a_flag_forgets_it(project):
    write_site(project)
    fail(project)
    assert project.play("--forget-handlers", status=0).stderr == project.play(status=0).stderr == ""
    assert restarts(project) == []


def test_it_belongs_to_one_playbook_and_one_address(project):
    write_site(project)
    project.write("hosts", "h1 ansible_connection=local ansible_host=127.0.0.1\nh2 ansible_connection=local\n")
    project.write("other-hosts", "h1 ansible_connection=local ansible_host=127.0.0.2\n")
    project.write("other.yml", project.read("site.yml"))
    (project.path / "link.yml").symlink_to("site.yml")
    fail(project)
    project.play(inventory="other-hosts", status=0)
    project.run("play", "other.yml", "-i", "hosts", status=0)
    project.play("--limit", "h2", status=0)
    assert restarts(project) == ["h2"]
    project.run("play", "link.yml", "-i", "hosts", status=0)
    assert restarts(project) == ["h2", "h1"]


def test_a_renamed_play_takes_it_and_a_renamed_handler_is_reported(project):
    write_site(project, name="before")
    fail(project)
    write_site(project, name="after")
    text = project.read("site.yml")
    project.write("site.yml", text.replace(": restart", ": reload"))
    assert f"{OWED}, but no play that the host took part in has it" in project.play(status=0).stderr
    project.write("site.yml", text.replace(": restart", ": reload").replace("after", "before"))
    warning = project.play(status=0).stderr
    assert f"{OWED}, but this play has no such handler" in warning and "hint: it stays owed" in warning
    project.write("site.yml", text)
    project.play(status=0)
    assert restarts(project) == ["h1"]


def test_each_listener_of_an_included_role_runs(project):
    project.write("roles/web/tasks/main.yml", "- {copy: {content: x, dest: x}, notify: web changed}\n")
    project.write("roles/web/handlers/main.yml", """
        - {shell: echo one >>restarts, listen: web changed}
        - {shell: "test {{ broken | default(0) }} = 0 && echo two >>restarts", listen: web changed}
        """)
    project.write_tasks("- include_role: {name: web}")
    fail(project)
    project.play(status=0)
    assert restarts(project) == ["one", "one", "two"]


def test_a_loop_that_failed_after_a_change_owes(project):
    write_site(project)
    project.write("site.yml", project.read("site.yml").replace(
        "notify: restart", "notify: restart, loop: [1, 2], failed_when: item == 2 and broken is defined"))
    fail(project)
    project.play(status=0)
    assert restarts(project) == ["h1"]


def test_its_condition_sees_the_result_that_notified_it_as_changed(project):
    project.write("b", "x")
    project.write_tasks("""
        - {copy: {content: x, dest: a}, register: a, notify: files}
        - {copy: {content: x, dest: b}, register: b, notify: files}
        - {copy: {content: x, dest: c}, register: c, notify: files}
        - assert: {that: broken is undefined}
        - meta: flush_handlers
        - assert: {that: a is not changed}
        - command: test -e repaired
        """, handlers=[{"shell": f"echo {name} >>restarts", "listen": "files", "when": f"{name} is changed"}
                       for name in "abc"])
    fail(project)
    assert "still owed on h1, so" in project.play(status=2).stderr and restarts(project) == ["a", "c"]
    project.write("repaired", "")
    project.play("--resume", status=0)
    assert restarts(project) == ["a", "c"]


def test_one_that_is_skipped_is_reported(project):
    write_site(project)
    project.write("site.yml", project.read("site.yml") + "      when: false\n")
    fail(project)
    assert "'restart' was owed on h1, but is skipped and no longer owed" in project.play(status=0).stderr
    assert project.play(status=0).stderr == ""


def test_the_check_mode_keyword_leaves_it(project):
    write_site(project, check_mode="'{{ dry is defined }}'")
    fail(project)
    project.play("-e", "dry=1", status=0)
    project.play(status=0)
    assert restarts(project) == ["h1"]


@pytest.mark.parametrize("block, handler", [
    ("{copy: {content: x, dest: x}, notify: restart, failed_when: broken is defined}", "true"),
    ("{copy: {content: x, dest: x}, notify: restart}, {meta: flush_handlers}", "{{ broken is undefined }}"),
], ids=["task", "handler"])
@pytest.mark.parametrize("rescue, status, expected", [("fail", 2, ["h1"]), ("debug", 0, [])])
def test_a_rescued_failure_owes_only_if_the_host_then_fails(project, block, handler, rescue, status, expected):
    project.write_tasks(f"- {{block: [{block}], rescue: [{rescue}: ]}}",
                        handlers=[{"name": "restart", "shell": f"test {handler} != False && echo h1 >>restarts"}])
    project.write("restarts", "")
    fail(project, status=status)
    project.play(status=0)
    assert restarts(project) == expected


def test_a_host_that_its_play_no_longer_matches_is_reported(project):
    write_site(project, hosts="upgraded_True")
    project.write("site.yml", """- hosts: all
  gather_facts: false
  tasks: [group_by: "key=upgraded_{{ broken is defined }}"]
""" + project.read("site.yml"))
    fail(project)
    assert f"{OWED}, but no play that the host took part in has it" in project.play(status=0).stderr
    project.play("--forget-handlers", status=0)
    assert OWED not in project.play(status=0).stderr


def test_a_task_that_changed_nothing_owes_nothing(project):
    write_site(project, "- {command: 'true', changed_when: false, notify: restart}\n"
                        "    - {assert: {that: broken is undefined}}")
    project.write("h1.conf", "new")
    fail(project)
    assert project.play(status=0).stderr == "" and restarts(project) == []


def test_a_bastion_uses_the_callers_record(project, bastion):
    write_site(project)
    project.write("site.yml", project.read("site.yml").replace(str(project.path), str(project.home.parent)))
    fail(project, *bastion)
    assert OWED in project.play("--check", status=0).stderr
    assert OWED in project.play(*bastion, status=0).stderr
    assert OWED not in project.play(*bastion, status=0).stderr
    assert project.read("../restarts") == "h1\n"


def test_a_plays_file(project):
    write_site(project)
    project.write("plays.yml", "plays: [{playbook: {file_path: site.yml}, inventory_file: hosts}]\n")
    project.run("play", "plays.yml", "-e", '{"broken": true}', status=2)
    assert OWED in project.run("play", "plays.yml", status=0).stderr and restarts(project) == ["h1"]
