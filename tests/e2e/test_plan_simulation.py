"""What a plan foresees on a host where earlier tasks have not run yet."""

import json
import random
import tarfile

import pytest

from support.plans import check_foresight, listed, plan_of
from support.web import web_server

NAMES = ["a", "b", "a/c", "a/d", "b/c", "a/c/e"]


def snapshot(top):
    return {path: (path.lstat().st_mode, path.lstat().st_mtime_ns) for path in top.rglob("*")}


def random_task(rng, top):
    path, other = (f"{top}/{name}" for name in rng.sample(NAMES, 2))
    word, mode = rng.choice(["one", "two"]), rng.choice(["0750", "0755"])
    return rng.choice([
        {"file": {"path": path, "state": "directory"}},
        {"file": {"path": path, "state": "directory", "mode": mode}},
        {"file": {"path": path, "state": "directory", "mode": mode, "recurse": True, "follow": False}},
        {"file": {"path": path, "state": "absent"}},
        {"file": {"path": path, "mode": mode}},
        {"file": {"path": path, "src": other, "state": "link"}},
        {"copy": {"dest": path, "content": word + "\n"}},
        {"copy": {"dest": path, "content": word + "\n", "force": False}},
        {"copy": {"dest": path, "src": "c"}},
        {"copy": {"dest": path, "src": "tree/"}},
        {"lineinfile": {"path": path, "line": word}},
        {"lineinfile": {"path": path, "line": word, "create": True}},
        {"replace": {"path": path, "regexp": "one", "replace": "two"}},
        {"stat": {"path": path}, "register": "it", "changed_when": "it.stat.exists and it.stat.isdir"},
        {"slurp": {"src": path}, "register": "it", "changed_when": "'one' in it.content | b64decode"},
        {"find": {"paths": path, "recurse": True}, "register": "it", "changed_when": "it.matched is odd"},
    ])


@pytest.mark.parametrize("seed", [0, 1, 41])
def test_a_plan_of_random_file_tasks_lists_exactly_what_the_play_does(project, seed):
    rng = random.Random(seed)
    project.write("c", "one\n")
    project.write("tree/c", "two\n")
    project.write("tree/d/f", "one\n")
    before, tasks = [], []
    for case in range(12):
        top = project.path / "host" / str(case)
        top.mkdir(parents=True)
        before += [random_task(rng, top) for _ in range(rng.randrange(6))]
        tasks += [random_task(rng, top) for _ in range(12)]
    project.write_tasks("".join(f"- {json.dumps(task)}\n" for task in before),
                        ignore_errors=True)
    project.play(status=0)
    project.write_tasks("".join(f"- {json.dumps({'name': f'{n} {task}'} | task)}\n" for n, task in enumerate(tasks)),
                        ignore_errors=True)
    untouched = snapshot(project.path / "host")
    plan = plan_of(project)
    assert snapshot(project.path / "host") == untouched
    results = project.play("--output", "json", status=0).results
    planned = dict.fromkeys(listed(plan, "changes"), "changed") | dict.fromkeys(listed(plan, "failures"), "failed")
    assert plan["unknown"] == []
    assert {result["task"]: result["status"] for result in results if result["status"] != "ok"} == planned


def test_what_needs_a_commands_output_is_known_after_apply(project):
    project.write_tasks(f"""
        - {{name: command, command: echo 7, register: out}}
        - {{name: quiet, command: echo 8, register: quiet, changed_when: false}}
        - {{name: judged, command: echo 9, register: it, changed_when: "'9' in it.stdout", notify: perhaps}}
        - {{name: fact, set_fact: {{number: "{{{{ out.stdout }}}}", plain: 1}}}}
        - {{name: shown, debug: {{var: out}}}}
        - {{name: content, copy: {{content: "{{{{ number | default(0) }}}}", dest: {project.path}/n}}}}
        - {{name: edit, lineinfile: {{path: {project.path}/n, line: x}}}}
        - {{name: condition, file: {{path: c, state: touch}}, when: quiet.rc == 0}}
        - {{name: never, file: {{path: c, state: touch}}, when: [quiet.rc == 0, false]}}
        - {{name: if changed, file: {{path: d, state: directory}}, when: out is changed, notify: surely}}
        - {{name: unless changed, file: {{path: e, state: directory}}, when: quiet is changed or quiet is skipped}}
        - {{name: loop, file: {{path: "{{{{ item }}}}", state: touch}}, loop: "{{{{ out.stdout_lines }}}}"}}
        - {{name: assertion, assert: {{that: hostvars.h1.out.stdout == '7'}}}}
        - {{name: real run only, file: {{path: f, state: touch}}, when: not ansible_check_mode}}
    """, handlers=[{"name": name, "command": "true"} for name in ["perhaps", "surely"]])
    plan = check_foresight(project)
    assert listed(plan, "changes") == ["command", "if changed"]
    assert listed(plan, "handlers") == ["surely"]
    assert listed(plan, "unknown") == ["judged", "content", "edit", "condition", "loop", "assertion", "real run only",
                                       "perhaps"]
    assert plan["unknown"][3]["message"] == "it needs the result of the task at site.yml:5"


def test_a_loops_results_are_known_item_by_item(project):
    project.write("there", "")
    project.write_tasks("""
        - {name: make, command: "touch {{ item }} creates={{ item }}", loop: [there, new], register: made}
        - {name: first, file: {path: one, state: touch}, when: "made.results[0] is changed"}
        - {name: second, file: {path: "{{ made.results[1].item }}2", state: touch}, when: "made.results[1] is changed"}
        - {name: output, file: {path: three, state: touch}, when: "made.results[1].stdout == ''"}
    """)
    plan = check_foresight(project)
    assert (listed(plan, "changes"), listed(plan, "unknown")) == (["make", "second"], ["output"])


def test_variables_from_tasks_that_may_not_run_are_unknown_and_not_undefined(project):
    project.write("more.yml", "size: 3\n")
    project.write("tasks.yml", "- set_fact: {colour: red}\n")
    project.write_tasks("""
        - {command: "true", register: it, changed_when: false}
        - {include_vars: more.yml, when: it.rc == 0}
        - {name: size, copy: {content: "{{ size | default(1) }}", dest: size}}
        - {name: include, include_tasks: tasks.yml, when: it.rc == 0}
        - {name: colour, copy: {content: "{{ colour }}", dest: colour}}
        - {name: end, meta: end_host, when: it.rc != 0}
        - {name: rest, file: {path: rest, state: touch}}
    """)
    assert listed(check_foresight(project, status=0), "unknown") == ["size", "include", "colour", "end", "rest"]


def test_a_plan_runs_only_commands_that_are_written_to_read(project):
    project.write_tasks("""
        - {name: writes, command: touch by-command, check_mode: false}
        - {name: module, copy: {content: x, dest: by-copy}, check_mode: false, changed_when: false}
        - {name: reads, command: echo 7, check_mode: false, changed_when: false, register: out}
        - {name: uses it, copy: {content: "{{ out.stdout }}\\n", dest: seven}}
        - name: too early
          command: cat by-command
          check_mode: false
          changed_when: false
          register: early
          until: early.rc == 0
          delay: 600
    """)
    plan = plan_of(project, status=2)
    assert sorted(path.name for path in project.path.iterdir()) == ["hosts", "site.yml"]
    assert (listed(plan, "changes"), listed(plan, "unknown")) == (["writes", "uses it"], ["too early"])
    assert "+7\n" in plan["changes"][1]["diff"]


@pytest.mark.parametrize("task, message", [
    ("copy: {content: x, dest: made/missing/file}", "Destination directory made/missing does not exist"),
    ("file: {path: made, owner: nobody-at-all}", "failed to look up user nobody-at-all"),
    ("lineinfile: {path: made/file, line: x}", "does not exist"),
    ("copy: {content: '{{ verison }}', dest: made/file}", "'verison' is undefined"),
    ("template: {src: missing.j2, dest: made/file}", "missing.j2"),
])
def test_what_no_earlier_task_makes_still_fails(project, task, message):
    project.write_tasks(f"- file: {{path: made, state: directory}}\n- {task}")
    assert message in plan_of(project, status=1)["failures"][0]["message"]


def test_a_file_that_a_task_on_localhost_makes_is_no_missing_source(project):
    project.write_tasks(f"""
        - {{name: make, copy: {{content: x, dest: {project.path}/built}}, delegate_to: localhost}}
        - {{name: send, copy: {{src: {project.path}/built, dest: sent}}}}
    """)
    plan = check_foresight(project)
    assert (listed(plan, "changes"), listed(plan, "unknown")) == (["make"], ["send"])


def test_a_plan_over_ssh_asks_ahead_and_still_sees_planned_files(project, sshd):
    project.write_tasks(f"""
        - {{name: directory, file: {{path: {project.path}/app, state: directory}}}}
        - {{name: file, copy: {{content: "a\\n", dest: {project.path}/app/conf}}}}
        - {{name: there, lineinfile: {{path: {project.path}/app/conf, line: a}}}}
        - {{name: added, lineinfile: {{path: {project.path}/app/conf, line: b}}}}
        - {{name: held, command: "false creates={project.path}/app/conf"}}
    """)
    project.write("hosts", sshd.inventory())
    plan = check_foresight(project)
    assert (listed(plan, "changes"), plan["unknown"]) == (["directory", "file", "added"], [])
    assert plan["changes"][2]["diff"].endswith(" a\n+b\n")


def test_a_task_that_is_always_in_check_mode_plans_nothing_for_later_ones(project):
    project.write_tasks("""
        - {name: try, copy: {content: x, dest: a}, check_mode: true, changed_when: false}
        - {name: try more, file: {path: b, state: directory}, check_mode: true, changed_when: false}
        - {name: never run, command: "false", check_mode: true}
        - {name: write, copy: {content: x, dest: a}}
        - {name: make, file: {path: b, state: directory}, check_mode: "{{ ansible_check_mode }}"}
        - {name: made, file: {path: b, state: directory}}
    """)
    plan = check_foresight(project)
    assert (listed(plan, "changes"), plan["unknown"]) == (["write", "make"], [])


def test_a_module_that_knows_no_check_mode_is_not_run(project):
    project.write("library/blind", "#!/bin/sh\ntouch made; echo '{\"changed\": true}'\n")
    project.write("library/aware", '#!/bin/sh\n. "$1"; [ "$_ansible_check_mode" ] && echo \'{"changed": true}\'\n')
    project.write_tasks("- blind:\n- aware:\n- pause: {minutes: 60}")
    plan = plan_of(project, status=2)
    assert (listed(plan, "changes"), listed(plan, "unknown")) == (["aware"], ["blind"])
    assert not (project.path / "made").exists()


@pytest.mark.parametrize("tasks, unknown", [
    ("- {meta: end_play, when: ansible_check_mode}\n- file: {path: a, state: touch}", ["meta", "file"]),
    ("""
        - block:
            - {name: ignored, command: "false", changed_when: false, failed_when: false}
            - {name: probe, command: "false", changed_when: false}
          rescue: [{file: {path: a, state: touch}}]
     """, ["probe"]),
    ("- include_vars: '{{ it.stdout }}.yml'\n- {file: {path: a, state: touch}, when: n is defined}", ["include_vars"]),
    ("- group_by: {key: '{{ it.stdout }}'}\n- debug: {msg: '{{ groups.more }}'}", ["group_by"]),
    ("- pip: {requirements: /requirements.txt}", ["pip"]),
])
def test_a_plan_without_changes_names_what_may_lead_to_one(project, tasks, unknown):
    project.write_tasks(tasks, pre_tasks=[{"command": "echo more", "register": "it", "changed_when": False}])
    assert listed(plan_of(project, status=0), "unknown") == unknown


def test_an_include_that_is_not_opened_may_bring_a_handler(project):
    project.write("roles/web/handlers/main.yml", "- {name: reload, debug: }\n")
    project.write_tasks("""
        - {command: "true", register: it, changed_when: false}
        - {include_role: {name: web}, when: it.rc == 0}
        - {file: {path: a, state: touch}, notify: reload}
    """)
    assert listed(check_foresight(project), "changes") == ["file"]


def test_a_command_on_localhost_may_build_a_source_but_no_template(project):
    tasks = f"""
        - {{name: vars, copy: {{content: "size: 1", dest: {project.path}/more.yml}}, delegate_to: localhost}}
        - include_vars: {project.path}/more.yml
        - {{name: build, command: touch built, delegate_to: localhost}}
        - {{name: send, copy: {{src: built, dest: "sent{{{{ size }}}}"}}}}
        - {{name: again, copy: {{src: built, dest: again}}}}
    """
    project.write_tasks(tasks + "    - template: {src: missing.j2, dest: a}")
    assert listed(plan_of(project, status=1), "failures") == ["template"]
    project.write_tasks(tasks)
    assert listed(check_foresight(project), "unknown") == ["include_vars", "send", "again"]


def test_what_a_command_removes_is_not_taken_to_stay(project):
    old = project.write("old", "")
    project.write_tasks(f"- command: rm {old} removes={old}\n- file: {{path: {old}, state: absent}}")
    assert listed(check_foresight(project), "unknown") == ["file"]


def test_archives_and_downloads_are_compared_with_what_the_host_has(project):
    with tarfile.open(project.path / "app.tgz", "w:gz") as archive:
        archive.add(project.write("run", "one\n"), "run")
    (project.path / "app").mkdir()
    with web_server() as web:
        project.write_tasks(f"""
            - get_url: {{url: "{web.url(body="one")}", dest: {project.path}/got, force: true}}
            - unarchive: {{src: app.tgz, dest: {project.path}/app}}
        """)
        assert listed(check_foresight(project), "changes") == ["get_url", "unarchive"]
        assert plan_of(project, status=0)["unknown"] == []
        project.write("got", "two")
        project.write("app/run", "two\n")
        assert listed(plan_of(project, status=2), "changes") == ["get_url", "unarchive"]
    assert (project.read("got"), project.read("app/run")) == ("two", "two\n")


@pytest.mark.parametrize("keyword", ["no_log: true", "diff: false"])
def test_an_edit_does_not_quote_what_an_earlier_task_hides(project, keyword):
    project.write_tasks(f"""
        - {{copy: {{content: "hush-hush\\n", dest: ./conf}}, {keyword}}}
        - {{name: edit, lineinfile: {{path: conf, line: more}}}}
        - {{name: other, lineinfile: {{path: other, line: shown, create: true}}}}
    """)
    plan = plan_of(project, status=2)
    assert listed(plan, "changes")[1:] == ["edit", "other"]
    assert "hush-hush" not in json.dumps(plan) and "+shown" in plan["changes"][2]["diff"]
