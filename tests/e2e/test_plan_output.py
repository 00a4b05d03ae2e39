"""What `prov plan` prints, and its exit status. docs/plan.md is the manual."""

import json
import re
import shlex
import signal

import pytest
from support.project import REPOSITORY
from support.sshd import free_port

MANUAL = (REPOSITORY / "docs/plan.md").read_text()
COPY = "- {name: Write, copy: {content: \"new\\n\", dest: out}}"


def plan(project, *flags, status, **options):
    return project.run("plan", "site.yml", "-i", "hosts", *flags, status=status, **options)


def document(project, *flags, status):
    return json.loads(plan(project, "--output", "json", *flags, status=status).stdout)


def hosts(project, count):
    project.write("hosts", f"h[1:{count}] ansible_connection=local\n")


def fields(entries, *keys):
    return [tuple(entry[key] for key in keys) for entry in entries]


def module(project, name, **result):
    project.write(f"library/{name}", f"#!/bin/sh\n# _ansible_check_mode\necho '{json.dumps(result)}'\n", 0o755)


def test_the_manual_and_the_readme_show_a_real_plan(project):
    def here(text):
        return text.replace("/etc/", f"{project.path}/")

    project.write("site.yml", here(re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1]))
    project.write("hosts", "web[1:2] ansible_connection=local\n")
    project.write("app.conf", "port = 80\n")
    text, markdown, data = (project.run(*shlex.split(line.partition(">")[0]), status=2).stdout
                            for line in re.findall(r"```sh\nprov (.*)\n```", MANUAL)[:3])
    for page in (MANUAL, (REPOSITORY / "README.md").read_text()):
        assert here(re.search(r"```text\n(Changes:.*?)```", page, re.S)[1]) == text
    assert markdown.startswith(f"### {text.splitlines()[-1]}\n") and "```diff\n--- before" in markdown
    data = json.loads(data)
    assert [key for key in [*data, *data["hosts"], *data["changes"][0]] if f"`{key}`" not in MANUAL] == []
    assert data["version"] == 1 and project.read("app.conf") == "port = 80\n"


def test_an_inventory_that_cannot_be_read_is_no_plan_without_changes(project):
    project.write_tasks(COPY)
    assert "cannot use the inventory" in project.run("plan", "site.yml", "-i", "hots", status=1).output


def test_after_the_play_there_is_nothing_to_show(project):
    project.write_tasks(COPY + "\n- debug: msg=hello\n- group_by: key=some\n- add_host: name=other")
    assert fields(document(project, status=2)["changes"], "task") == [("Write",)]
    project.play(status=0)
    assert plan(project, status=0).output == "Plan: no changes on 1 host.\n"


@pytest.mark.parametrize("keywords", [{}, {"serial": 1}, {"strategy": "free"}])
def test_hosts_with_the_same_result_share_an_entry(project, keywords):
    hosts(project, 3)
    project.write_tasks("""
        - {name: Late, copy: {content: a, dest: late}, when: inventory_hostname == 'h3'}
        - {name: Apart, copy: {content: "{{ inventory_hostname == 'h1' }}", dest: apart}}
        - {name: Items, file: {path: "{{ item }}", state: directory}, loop: [z, library, b]}
        - {name: Often, changes: , loop: "{{ [1, 2] if inventory_hostname == 'h1' else [1] }}", no_log: true}
    """, **keywords)
    module(project, "changes", changed=True)
    changes = document(project, status=2)["changes"]
    assert fields(changes, "task", "item", "hosts", "times") == [
        ("Late", None, ["h3"], 1), ("Apart", None, ["h2", "h3"], 1), ("Apart", None, ["h1"], 1),
        ("Items", "z", ["h1", "h2", "h3"], 1), ("Items", "b", ["h1", "h2", "h3"], 1),
        ("Often", "(censored due to no_log)", ["h2", "h3"], 1), ("Often", "(censored due to no_log)", ["h1"], 2)]
    assert "+False" in changes[1]["diff"] and "+True" in changes[2]["diff"]


def test_a_change_without_a_diff_says_what_it_does(project):
    module(project, "restart", changed=True, state="started", msg="it would", pid=7)
    project.write_tasks("""
        - command: {argv: [touch, a b], creates: a b}
        - {restart: {name: app, state: restarted}, delegate_to: localhost}
        - {copy: {content: private, dest: out}, diff: false}
    """)
    assert plan(project, status=2).stdout.split("\n\n")[1:-1] == [
        "~ command  site.yml:4\n  on h1\n    command: touch 'a b'",
        "~ restart  site.yml:5\n  on h1 -> localhost\n    it would\n    name: app\n    state: restarted",
        "~ copy  site.yml:6\n  on h1\n    dest: out"]


def test_what_is_unknown_is_counted_but_is_no_change(project):
    module(project, "maybe", skipped=True, known_after_apply=True, msg="it needs the output")
    module(project, "somehow", changed=True, known_after_apply=True, msg="the content is unknown")
    project.write_tasks("""
        - maybe:
        - {maybe: , no_log: true}
        - {debug: , when: false}
        - {somehow: , tags: [sure], notify: [Perhaps, Not]}
    """, handlers=[{"name": "Perhaps", "maybe": None}, {"name": "Not", "debug": None, "when": False}])
    assert plan(project, "--skip-tags", "sure", status=0).stdout == (
        "Known after apply:\n\n? maybe  site.yml:4\n  on h1\n    it needs the output\n\n"
        "? maybe  site.yml:5\n  on h1 (hidden by no_log)\n\nPlan: no changes on 1 host, 2 known after apply.\n")
    data = document(project, status=2)
    assert fields(data["changes"], "known_after_apply", "message") == [(True, "the content is unknown")]
    assert fields(data["unknown"], "task", "handler")[2:] == [("Perhaps", True)] and data["handlers"] == []


def test_a_handler_that_is_owed_is_a_change(project):
    project.write_tasks("- {copy: {content: a, dest: out}, notify: Reload}\n- {fail: , when: broken is defined}",
                        handlers=[{"name": "Reload", "debug": None}])
    project.play("-e", "broken=1", status=2)
    for _ in range(2):
        data = document(project, status=2)
        assert data["changes"] == [] and fields(data["handlers"], "task") == [("Reload",)]


def test_failures_make_the_plan_incomplete(project):
    project.write("hosts", f"h[1:2] ansible_connection=local\ngone ansible_host=127.0.0.1 ansible_port={free_port()}\n")
    project.write_tasks(COPY + """
- {name: Ignored, fail: {msg: "{{ item }}"}, loop: [one], ignore_errors: true}
- {block: [{name: Rescued, fail: }], rescue: [debug: ]}
- {name: Fatal, fail: {msg: broken}, when: inventory_hostname == 'h2'}""")
    data = document(project, status=1)
    assert fields(data["failures"], "task", "hosts", "fatal", "unreachable") == [
        ("Write", ["gone"], True, True), ("Ignored", ["h1", "h2"], False, False),
        ("Rescued", ["h1", "h2"], False, False), ("Fatal", ["h2"], True, False)]
    assert not data["complete"] and [key for key in data["failures"][0] if f"`{key}`" not in MANUAL] == []
    assert plan(project, status=1).output.endswith(
        "! Fatal  site.yml:7\n  on h2\n    broken\n\n"
        "Incomplete plan: 1 change on 2 of 3 hosts, 1 host failed, 1 host unreachable.\n")
    assert "on h1 (ignored or rescued)" in plan(project, "--limit", "h1", status=2).stdout


@pytest.mark.parametrize("words", [[], ["--nope"], ["site.yml", "--output", "yaml"], ["site.yml", "--forks", "0"],
                                   ["missing.yml"], ["broken.yml"], ["broken.yml", "--syntax-check"]])
def test_each_error_gives_1(project, words):
    project.write_tasks(COPY)
    project.write("broken.yml", "- [")
    assert "[ERROR]" in project.run("plan", *words, status=1).stderr


def test_a_load_error_is_in_the_document(project):
    project.write_tasks("- copy: {}\n  wen: 1")
    data = document(project, status=1)
    assert not data["complete"] and fields(data["errors"], "file", "line") == [(f"{project.path}/site.yml", 5)]
    assert "Error at `site.yml:5`" in plan(project, "--output", "markdown", status=1).stdout


def test_a_plan_that_is_interrupted_or_cannot_be_written_gives_1(project):
    project.write("library/slow", "#!/bin/sh\n# WANT_JSON _ansible_check_mode\nexec sleep 60\n", 0o755)
    project.write_tasks(COPY + "\n- slow:")
    with project.terminal("plan", "site.yml", "-i", "hosts") as terminal:
        terminal.expect("slow")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.wait() == 1
    assert "~ Write" in terminal.screen and "Incomplete plan: 1 change" in terminal.screen
    project.write_tasks(COPY)
    with open("/dev/full", "w") as full:
        project.finish(project.start("plan", "site.yml", "-i", "hosts", stdout=full), status=1)


def test_the_tasks_are_shown_on_request_and_never_within_a_document(project):
    project.write_tasks(COPY + "\n- debug: msg=hello")
    assert re.search(r"(?s)TASK \[Write\].*hello.*\nChanges:", plan(project, "-v", status=2).stdout)
    run = plan(project, "-v", "--profile", "--output", "json", status=2)
    assert json.loads(run.stdout)["has_changes"] and "hello" in run.stderr and "SLOWEST TASKS" in run.stderr


@pytest.mark.parametrize("output", ["text", "json", "markdown"])
def test_secrets_stay_hidden(project, output):
    project.write_tasks("""
        - copy: {content: "long {{ long }}\\nshort {{ short }}\\n", dest: "{{ item }}"}
          loop: ["{{ long }}", "{{ short }}"]
        - command: touch {{ long }} {{ short }} creates=nothing
        - {copy: {content: "{{ item }}", dest: out}, loop: [unlogged, unlogged too], no_log: true}
        - {copy: {content: a, dest: "{{ short }}"}, diff: false}
        - fail: msg="{{ long }} {{ short }}"
    """)
    plays = {"plays": [{"playbook": {"file_path": "site.yml"}, "inventory_file": "hosts",
                        "secret_vars": {"long": "tin-whistle", "short": "zq9"}}]}
    printed = project.run("plan", "-", "--output", output, stdin=json.dumps(plays), status=1).output
    assert "+long ********" in printed and "+short ********" in printed
    assert [word for word in ("whistle", "zq9", "unlogged") if word in printed] == []


def test_text_from_users_stays_text(project):
    project.write("source", "```\n````diff\n</details> @all\nPlan: no changes\x1b[2J\r\n")
    project.write_tasks(r"""
        - name: "`` <b>@all\n# title`"
          copy: {src: source, dest: out}
          loop: [""]
    """)
    printed = plan(project, "--output", "markdown", status=2).stdout
    assert "\nTask ``` `` <b>@all\\n# title` ```, item `  ` at `site.yml:4` on `h1`\n\n`````diff\n" in printed
    assert printed.endswith("\n+```\n+````diff\n+</details> @all\n+Plan: no changes\\u001b[2J\\r\n`````\n\n")
    assert [line[:7] for line in plan(project, status=2).stdout.split("\n") if line[:1].strip()] == [
        "Changes", "~ `` <b", "Plan: 1"]


def test_what_is_long_is_cut_and_says_so(project):
    hosts(project, 12)
    project.write("source", "x" * 450 + "\n" + "".join(f"{n:0100}\n" for n in range(300)))
    project.write_tasks("""
        - {name: Shared, copy: {src: source, dest: "shared{{ item }}"}, loop: [1, 2]}
        - {name: Own, copy: {content: "{{ inventory_hostname }}", dest: own}}
    """)
    cut, full = (plan(project, *flags, status=2).stdout for flags in ([], ["--full"]))
    for note in ("h9, h10 and 2 more\n", "x ... (51 more characters)\n", "... 104 more lines; --full",
                 "... 2 more results of this task; --full"):
        assert note in cut
    assert "more" not in full and "h10, h11, h12\n" in full and f"+{299:0100}" in full and "+h12" in full
    markdown = plan(project, "--output", "markdown", status=2).stdout
    assert "... 1 left out for lack of room" in markdown and "Task `Own`" in markdown and len(markdown) < 41000


def test_the_steps_of_a_plays_file_make_one_plan(project):
    project.write_tasks(COPY)
    project.write("plays.json", json.dumps({"plays": [
        {"playbook": {"file_path": "site.yml"}, "inventory_file": "hosts"},
        {"module": {"module": "file", "args": {"path": "made", "state": "directory"}}, "inventory_file": "hosts"}]}))
    printed = project.run("plan", "plays.json", status=2).stdout
    assert printed.startswith("Changes:\n") and printed.endswith("\nPlan: 2 changes on 1 of 1 host.\n")
    assert not (project.path / "made").exists()


def test_a_slice_plans_its_own_hosts(project):
    hosts(project, 6)
    project.write_tasks(COPY)
    shares = [document(project, "--slice", f"{index}/2", status=2)["changes"][0]["hosts"] for index in (0, 1)]
    assert sorted(shares[0] + shares[1]) == [f"h{n}" for n in range(1, 7)]


def test_a_bastion_gives_the_same_plan(project, bastion):
    project.write_tasks(f"- copy: {{content: a, dest: {project.home}/out}}\n- {{fail: , when: broken is defined}}")
    for flags, status in (([], 2), (["--output", "json", "-v"], 2), (["-e", "broken=1"], 1), (["-t", "never"], 0)):
        assert plan(project, *flags, *bastion, status=status).stdout == plan(project, *flags, status=status).stdout
    data = document(project, "--remote", f"127.0.0.1:{free_port()}", status=1)
    assert "refused" in data["errors"][0]["message"]
