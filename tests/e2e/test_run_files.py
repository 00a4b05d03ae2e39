"""What a run writes besides its output: the log, JUnit reports and retry files."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from support.manual import run_section
from support.project import PROV
from support.sshd import free_port

LINE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} p=\d+ u=\S+ n=ansible (INFO|WARNING|ERROR)\| (.*)")
ALL_FILES = "[defaults]\nlog_path = run.log\nretry_files_enabled = true\ncallbacks_enabled = junit\n"


@pytest.fixture(autouse=True)
def two_hosts(project):
    project.write("hosts", "h2 ansible_connection=local\nh1 ansible_connection=local\n")


def logged(project):
    return [LINE.fullmatch(line).groups() for line in project.read("run.log").splitlines()]


def cases(path):
    """Each name to its verdict and message. The totals must agree with them."""
    suite = ElementTree.parse(path).find("testsuite")
    found = [(case.get("name"), (case[0].tag, case[0].get("message"))) for case in suite]
    tags = [tag for _, (tag, _) in found]
    assert [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")] == [
        len(tags), tags.count("failure"), tags.count("error"), tags.count("skipped")]
    return dict(found)


def test_the_log_has_each_printed_line_of_each_run(project):
    project.write_tasks("- {fail: msg=boom, when: inventory_hostname == 'h2'}")
    env = {"ANSIBLE_LOG_PATH": "run.log"}
    printed = project.play("-f1", env=env, status=2).output
    first = logged(project)
    assert [text for _, text in first] == [line for line in printed.splitlines() if line]
    assert {("ERROR", "fatal: [h2]: FAILED! => boom"), ("INFO", "skipping: [h1]")} <= set(first)
    assert (project.path / "run.log").stat().st_mode & 0o777 == 0o600
    project.run("run", "h1:nobody", "-i", "hosts", "-a", "echo hello", env=env | {"ANSIBLE_FORCE_COLOR": "1"}, status=0)
    warning, *rest = logged(project)[len(first):]
    assert warning[0] == "WARNING" and rest == [("INFO", "h1 | CHANGED | rc=0 >>"), ("INFO", "hello")]


@pytest.mark.parametrize("path, warning", [("missing/log", "cannot write the log"), ("/dev/full", "is incomplete")])
def test_a_log_that_cannot_be_written_is_a_warning(project, path, warning):
    project.write_tasks("- ping:")
    assert project.play(env={"ANSIBLE_LOG_PATH": path}, status=0).stderr.count(warning) == 1


TASKS = """
    - setup: gather_subset=!all,!min
    - {name: "odd <&\\" \\e \\uffff", debug: msg=x}
    - {name: changes, command: "true"}
    - {name: skips, ping: , when: false}
    - {name: ignored, fail: msg=one, ignore_errors: true}
    - block: [{name: rescued, fail: msg=two}]
      rescue: [{name: TOGGLE RESULT, ping: }]
    - block: [{name: EXPECTED FAILURE, fail: }]
      rescue: [{meta: noop}]
    - {name: loops, assert: {that: item == 1}, loop: [1, 2]}"""
PASSED = ("system-out", None)


def test_junit_verdicts(project):
    project.write_tasks(TASKS, name="Site")
    project.play("-l", "h1", "--junit", "out/r.xml", status=2)
    assert cases(project.path / "out/r.xml") == {f"[h1] Site: {name}": verdict for name, verdict in {
        "setup": PASSED, 'odd <&" \\u001b \\uffff': PASSED, "changes": PASSED, "skips": ("skipped", None),
        "ignored": PASSED, "rescued": ("failure", "two"), "TOGGLE RESULT": ("failure", "the task did not fail"),
        "EXPECTED FAILURE": PASSED, "loops": ("failure", "One or more items failed"),
    }.items()}
    assert f'<testcase classname="{project.path}/site.yml:4" name="[h1] Site: setup"' in project.read("out/r.xml")
    assert "ansible_facts" not in project.read("out/r.xml")


@pytest.mark.parametrize("env, names, classname", [
    ({"JUNIT_FAIL_ON_CHANGE": "true", "JUNIT_FAIL_ON_IGNORE": "True", "JUNIT_TEST_CASE_PREFIX": "sk",
      "JUNIT_TASK_RELATIVE_PATH": "a/b"},
     ["changes", "skips", "ignored", "rescued", "TOGGLE RESULT", "loops"], "../../site.yml:6"),
    ({"JUNIT_INCLUDE_SETUP_TASKS_IN_REPORT": "false", "JUNIT_TEST_CASE_PREFIX": "s", "JUNIT_TASK_CLASS": "true",
      "JUNIT_TASK_RELATIVE_PATH": "a", "JUNIT_REPLACE_OUT_OF_TREE_PATH": "out/"},
     ["skips", "rescued", "TOGGLE RESULT", "loops"], "out/site"),
])
def test_the_junit_callbacks_settings(project, env, names, classname):
    project.write_tasks(TASKS)
    run = project.play("-l", "h1", env=env | {"ANSIBLE_CALLBACKS_ENABLED": "ansible.builtin.junit"}, status=2)
    [report] = (project.home / ".ansible.log").iterdir()
    assert re.fullmatch(r"site-\d+\.\d{6}\.xml", report.name) and "WARNING" not in run.stderr
    assert [name.partition(": ")[2] for name in cases(report)] == names
    assert ElementTree.parse(report).find(".//testcase").get("classname") == classname


def test_a_run_that_goes_wrong_never_leaves_a_passing_report(project):
    project.write("hosts", f"h1 ansible_host=127.0.0.1 ansible_port={free_port()}\n")
    project.run("run", "h1", "-i", "hosts", "-m", "ping", "--junit", "r.xml", status=4)
    assert [tag for tag, _ in cases(project.path / "r.xml").values()] == ["error"]
    project.write("site.yml", "- hosts: [")
    project.play("--junit", "r.xml", status=4)
    assert "invalid YAML" in cases(project.path / "r.xml")["prov"][1]
    project.write("site.yml", "- {hosts: localhost, gather_facts: false}")
    assert "not a regular file" in project.play("--junit", ".", status=1).stderr


@pytest.mark.parametrize("args, env, status, cause", [
    (["-e", "@absent.yml"], {}, 1, "absent.yml"),
    (["--vault-password-file", "absent"], {}, 1, "absent"),
    ([], {"ANSIBLE_FORKS": "many"}, 1, "many"),
    (["--no-such-flag"], {}, 2, "no-such-flag"),
])
def test_an_early_error_replaces_an_old_report(project, args, env, status, cause):
    project.write("r.xml", "<testsuites/>")
    project.write_tasks("- ping:")
    project.play("--junit", "r.xml", *args, env=env, status=status)
    [(tag, message)] = cases(project.path / "r.xml").values()
    assert tag == "error" and cause in message


def test_an_old_report_is_empty_during_the_run_and_other_files_are_kept(project):
    project.write("r.xml", "<testsuites/>")
    playbook = project.write_tasks("- command: test ! -s r.xml").read_text()
    project.play("--junit", "r.xml", status=0)
    assert "is no JUnit report" in project.run("play", "--junit", "site.yml", status=2).stderr
    assert project.read("site.yml") == playbook


def test_reports_and_retry_files_follow_the_umask(project):
    project.write_tasks("- fail:")
    subprocess.run([PROV, "play", "site.yml", "-i", "hosts", "--junit", "r.xml"], cwd=project.path, umask=0o027,
                   env=project.env | {"ANSIBLE_RETRY_FILES_ENABLED": "1"}, capture_output=True, check=False)
    assert [(project.path / name).stat().st_mode & 0o777 for name in ("r.xml", "site.retry")] == [0o640] * 2


def test_retry_files_name_the_hosts_that_failed_in_the_end(project):
    project.write("hosts", "".join(f"h{i} ansible_connection=local\n" for i in (3, 2, 1)) +
                  f"gone ansible_host=127.0.0.1 ansible_port={free_port()}\n")
    project.write("first.yml", "- {hosts: h1, gather_facts: false}")
    project.write_tasks("""
        - {block: [fail: ], rescue: [ping: ]}
        - {fail: , when: inventory_hostname != 'h2'}""")
    project.play(status=4)
    env = {"ANSIBLE_RETRY_FILES_ENABLED": "1"}
    project.run("plan", "site.yml", "-i", "hosts", env=env)
    assert not list(project.path.glob("*.retry"))
    run = project.run("play", "first.yml", "site.yml", "-i", "hosts", env=env, status=4)
    assert f"\tto retry, use: --limit @{project.path}/site.retry\n\nPLAY RECAP" in run.stdout
    assert project.read("site.retry") == "gone\nh1\nh3\n"
    run = project.play("--limit", "@site.retry", "--slice", "0/1", "--output", "json", status=4,
                       env=env | {"ANSIBLE_RETRY_FILES_SAVE_PATH": "again"})
    assert set(run.recap) == {"gone", "h1", "h3"} and project.read("again/site.0.retry") == "gone\nh1\nh3\n"
    assert [event["file"] for event in run.events if event["event"] == "retry_file"] == [
        f"{project.path}/again/site.0.retry"]
    assert "1 of 1 slices merged" in project.run("report", "-", stdin=run.stdout, status=4).stdout


def test_a_plays_file_has_one_report_and_one_retry_file(project):
    project.write_tasks("- {name: fails, fail: , when: inventory_hostname == 'h2'}")
    project.write("plays.yml", """
        plays:
          - {module: {module: ping}, inventory_file: hosts}
          - {playbook: {file_path: site.yml}, inventory_file: hosts}""")
    project.run("play", "plays.yml", "--junit", "r.xml", env={"ANSIBLE_RETRY_FILES_ENABLED": "1"}, status=2)
    assert sorted(tag for tag, _ in cases(project.path / "r.xml").values()) == [
        "failure", "skipped", "system-out", "system-out"]
    assert project.read("plays.retry") == "h2\n"


@pytest.mark.parametrize("flags", [[], ["--show-secrets"]])
def test_no_file_holds_a_secret(project, flags):
    project.write("ansible.cfg", ALL_FILES + "vault_password_file = password\ncallback_result_format = yaml\n")
    project.write("password", "orange-kettle\n")
    project.write("group_vars/all.yml", "token: tin-whistle\npin: zq7\n")
    project.run("vault", "encrypt", "group_vars/all.yml", status=0)
    project.write("site.yml", """
        - hosts: h1
          gather_facts: false
          tasks:
            - add_host: {name: "{{ token }}", groups: added, ansible_connection: local}
            - {command: echo plain-marble, no_log: true}
        - hosts: h1:added
          gather_facts: false
          tasks:
            - {name: "Use {{ token }}", debug: {msg: "a {{ token }}\\nb {{ pin }}"}}
            - fail: msg="{{ token }} {{ pin }}"
        """)
    run = project.play("-v", *flags, status=2)
    assert ("tin-whistle" in run.stdout) == bool(flags) != (project.path / "run.log").exists()
    assert project.read("site.retry") == "h1\n" and "lacks a host" in run.stderr
    [report] = (project.home / ".ansible.log").iterdir()
    for text in (report.read_text(), *([] if flags else [project.read("run.log")])):
        assert "a ********" in text and not re.search("tin-whistle|zq7|plain-marble", text)


def test_under_remote_the_files_are_written_here(project, bastion):
    """On a terminal, whose colours and live line are no part of the log."""
    project.write("ansible.cfg", ALL_FILES)
    project.write_tasks("- command: sleep 0.2\n- {fail: , when: inventory_hostname == 'h2'}")
    with project.terminal("play", "site.yml", "-i", "hosts", "--junit", project.home / "r.xml", *bastion,
                          env={"JUNIT_FAIL_ON_CHANGE": "true", "JUNIT_TASK_RELATIVE_PATH": "."}) as terminal:
        assert terminal.wait() == 2
    assert [text for _, text in logged(project)] == [line for line in terminal.screen.splitlines() if line]
    assert f"--limit @{project.path}/site.retry" in terminal.screen and project.read("site.retry") == "h2\n"
    [report] = (project.home / ".ansible.log").iterdir()
    assert report.read_text() == project.read(project.home / "r.xml") and 'classname="site.yml:4"' in report.read_text()
    assert sorted(tag for tag, _ in cases(report).values()) == [*["failure"] * 3, "skipped"]


def test_the_manuals_commands(project):
    project.write_tasks("- ping:")
    for heading in ("Results as YAML", "The log", "JUnit reports"):
        run_section(project, "output.md", heading)
    assert cases(project.path / "report.xml") == cases(next((project.path / "reports").iterdir())) != {}
    project.write_tasks("- {shell: 'test -e once || ! touch once', when: inventory_hostname == 'h2'}")
    assert list(run_section(project, "output.md", "Retry files").recap) == ["h2"]
