"""`prov run`, whose output is the `ansible` command's, and `prov external`."""

import json

import pytest
from support.sshd import free_port


def run(project, *args, status=0, pattern="h1"):
    return project.run("run", pattern, "-i", "hosts", *args, status=status)


@pytest.mark.parametrize("args, status, output", [
    (["-m", "ping"], 0, 'h1 | SUCCESS => {\n    "changed": false,\n    "ping": "pong"\n}\n'),
    (["-m", "ping", "-o"], 0, 'h1 | SUCCESS => {"changed": false,"ping": "pong"}\n'),
    (["-a", "echo {{ n }} a=b", "-e", "n=7"], 0, "h1 | CHANGED | rc=0 >>\n7 a=b\n"),
    (["-a", "true"], 0, "h1 | CHANGED | rc=0 >>\n\n"),
    (["-a", "true", "-C"], 0, "h1 | SKIPPED\n"),
    (["-m", "shell", "-a", "echo a; echo b; echo c >&2; exit 3", "-o"], 2,
     "h1 | FAILED | rc=3 | (stdout) a\\nb (stderr) c\n"),
    (["-m", "debug", "-a", '{"msg": [1]}'], 0, 'h1 | SUCCESS => {\n    "msg": [\n        1\n    ]\n}\n'),
    (["-m", "fail", "-a", "msg=no"], 2, 'h1 | FAILED! => {\n    "changed": false,\n    "msg": "no"\n}\n'),
    (["--list-hosts"], 0, "  hosts (1):\n    h1\n"),
])
def test_output_is_ansibles(project, args, status, output):
    assert run(project, *args, status=status).stdout == output


def test_an_unreachable_host_and_the_tree(project):
    project.write("hosts", f"h1 ansible_connection=local\nu1 ansible_host=127.0.0.1 ansible_port={free_port()}\n")
    assert "u1 | UNREACHABLE!: cannot connect" in run(project, "-mping", "-ot", "tree", pattern="all", status=4).stdout
    assert json.loads(project.read("tree/h1")) == {"changed": False, "ping": "pong"}
    assert json.loads(project.read("tree/u1"))["unreachable"]


def test_mistakes_are_named(project):
    assert "No argument passed to command module" in run(project, status=5).stderr
    assert "not a valid action" in run(project, "-m", "import_playbook", "-a", "x", status=5).stderr
    assert "did you mean 'ping'?" in run(project, "-m", "pingg", status=2).output
    assert "No hosts matched" in run(project, "-m", "ping", pattern="db").stderr


def test_diff_jobs_limits_and_the_playbook_folder(project):
    project.write("in/files/motd", "hello\n")
    assert "+hello" in run(project, "-m", "copy", "-a", "src=motd dest=out", "-CD", "--playbook-dir", "in").stdout
    assert '"stdout": "late"' in run(project, "-a", "echo late", "-B", "30", "-P", "1").stdout
    assert '"timedout"' in run(project, "-a", "sleep 60", "--task-timeout", "1", status=2).stdout
    assert run(project, "-m", "ping", "--output", "json").results[0]["status"] == "ok"


def ask(project, query, status=0):
    return project.run("external", "site.yml", "-i", "hosts", stdin=query, status=status)


def test_external_answers_with_strings_and_changes_nothing(project):
    project.write_tasks("""
        - copy: {content: x, dest: out}
        - {command: echo read, check_mode: false, register: reading}
        - set_stats:
            data: {text: "{{ text }}", absent: "{{ gone is undefined }}", n: 3, list: [1, a], s: "{{ reading.stdout }}"}
        - set_stats: {data: {n: 1}, per_host: true}
    """)
    done = ask(project, json.dumps({"text": '{{ 6 * 7 }} "é"\n', "gone": None}))
    assert json.loads(done.stdout) == {"text": '{{ 6 * 7 }} "é"\n', "absent": "true", "n": "3", "list": '[1, "a"]',
                                       "s": "read", "h1": '{"n": 1}'}
    assert "PLAY RECAP" in done.stderr and not (project.path / "out").exists()


def test_external_says_nothing_on_stdout_when_it_fails(project):
    project.write_tasks("- set_stats: {data: {a: b}}\n- fail: msg=because")
    for query, status, words in (("{}", 2, "because"), ("[]", 4, "JSON object"), ("{", 4, "the query")):
        done = ask(project, query, status)
        assert done.stdout == "" and words in done.stderr
