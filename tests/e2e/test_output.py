"""What a run prints: as text, on a terminal and as JSON."""

import os
import re
import subprocess

import pytest

from support.project import PROV, REPOSITORY

SECRET = "s3cret-\"it's\"-päss"
THREE_HOSTS = "h[1:3] ansible_connection=local\n"


@pytest.fixture
def vaulted(project):
    """Flags that give a run the variable `secret`, from a vault."""
    project.write("password", "open sesame\n")
    flags = ["--vault-password-file", "password"]
    project.write("secret.yml", project.run("vault", "encrypt_string", *flags, "--name", "secret", SECRET,
                                            status=0).stdout)
    return [*flags, "-e", "@secret.yml"]


@pytest.fixture
def gate(project):
    """A command `read word <gate` waits until the test calls this."""
    os.mkfifo(project.path / "gate")
    fd = os.open(project.path / "gate", os.O_RDWR)
    yield lambda: os.write(fd, b"go\n")
    os.close(fd)


def banner(title):
    return f"\n{title} ".ljust(81, "*") + "\n"


def test_lines_are_those_of_ansible(project):
    project.write("more.yml", "- debug: var=item\n")
    project.write_tasks("""
        - name: Greet
          debug: msg=héllo
        - command: "true"
          loop: [a, {b: 1}]
          delegate_to: localhost
          notify: Tidy
        - debug:
          when: false
        - include_tasks: more.yml
          loop: [1]
    """, name="Show", handlers=[{"name": "Tidy", "ping": None}])
    assert project.play(status=0).output == (
        banner("PLAY [Show]")
        + banner("TASK [Greet]") + 'ok: [h1] => {\n    "msg": "héllo"\n}\n'
        + banner("TASK [command]")
        + "changed: [h1 -> localhost] => (item=a)\nchanged: [h1 -> localhost] => (item={'b': 1})\n"
        + banner("TASK [debug]") + "skipping: [h1]\n"
        + banner("TASK [include_tasks]") + f"included: {project.path}/more.yml for h1 => (item=1)\n"
        + banner("TASK [debug]") + 'ok: [h1] => {\n    "item": 1\n}\n'
        + banner("RUNNING HANDLER [Tidy]") + "ok: [h1]\n"
        + banner("PLAY RECAP")
        + "h1                         : ok=5    changed=1    unreachable=0    failed=0    skipped=1    rescued=0    "
        + "ignored=0   \n\n"
    )


def test_hidden_results_take_their_headers_with_them(project):
    project.write_tasks("""
        - {name: Quiet, ping: }
        - {name: Skipped, ping: , when: false}
        - {name: Loud, command: "true"}
    """)
    run = project.play(env={"ANSIBLE_DISPLAY_OK_HOSTS": "no", "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "no"}, status=0)
    assert re.findall(r"^TASK \[(\w+)\]", run.stdout, re.M) == ["Loud"]


def test_a_failed_command_is_laid_out(project):
    project.write_tasks("- command: sh -c 'echo one; echo two; echo bad >&2; exit 3'")
    assert re.search(
        r"^fatal: \[h1\]: FAILED! => non-zero return code\n  at \S*site.yml:4:7\n"
        + re.escape(
            "     4 |     - command: sh -c 'echo one; echo two; echo bad >&2; exit 3'\n"
            "       |       ^\n"
            "  command: sh -c 'echo one; echo two; echo bad >&2; exit 3'\n"
            "  rc: 3\n"
            "  stdout:\n    one\n    two\n"
            "  stderr:\n    bad\n\n"
        ), project.play(status=2).stdout, re.M)


def test_hosts_that_fail_alike_share_one_source_line(project):
    project.write("hosts", THREE_HOSTS)
    project.write_tasks("- {fail: msg=no, ignore_errors: true}")
    stdout = project.play(status=0).stdout
    assert [stdout.count(text) for text in ("FAILED! => no\n", "site.yml:4", " 4 | ", "...ignoring")] == [3, 3, 1, 3]


@pytest.mark.parametrize("before", ["a1: é漢, ", "long: " + "x" * 5000 + ", "], ids=["unicode", "long"])
def test_the_mark_is_under_the_column(project, before):
    project.write("site.yml", "\ufeff- {hosts: all, vars: {%sa: b}, taks: []}\r\n" % before)
    source, mark = re.findall(r"^ +\d* \| (.*)$", project.play(status=4).stderr, re.M)
    assert source[mark.index("^"):] == "taks: []}"
    assert len(source) < 250


def test_diffs(project):
    project.write("text", "a\nb\r\nc")
    project.write("binary", b"\0\1")
    project.write_tasks("""
        - copy: {content: "a\\nx\\nc\\n", dest: "{{ playbook_dir }}/text"}
        - copy: {content: text, dest: "{{ playbook_dir }}/binary"}
        - file: {path: "{{ playbook_dir }}/text", mode: "0600"}
    """)
    stdout = project.play("--diff", "--check", status=0).stdout
    assert f"--- before: {project.path}/text\n+++ after" in stdout
    assert "@@ -1,3 +1,3 @@\n a\n-b\\r\n-c\n\\ No newline at end of file\n+x\n+c\n\nchanged: [h1]" in stdout
    assert "binary or long" in stdout and "\\u0000" not in stdout
    assert '-    "mode": "0644",\n+    "mode": "0600",\n' in stdout
    assert "@@" not in project.play("--check", status=0).stdout


def test_streamed_lines_come_while_the_command_runs(project, gate):
    project.write_tasks("- shell: echo first; read word <gate; echo oops >&2; printf last")
    process = project.start("play", "site.yml", "-i", "hosts", "--stream", bufsize=0)
    assert b"[h1] | first\n" in iter(process.stdout.readline, b"")
    gate()
    rest = project.finish(process, status=0).stdout
    assert rest.startswith("[h1] ! oops\n[h1] | last\nchanged: [h1]\n")


def test_lines_of_many_hosts_stay_whole(project):
    project.write("hosts", THREE_HOSTS)
    project.write_tasks("- command: seq -f '{{ inventory_hostname }}-%g' 2000")
    lines = project.play("--stream", status=0).stdout.split("\n")
    for host in ("h1", "h2", "h3"):
        assert [line for line in lines if f"{host}-" in line] == [f"[{host}] | {host}-{n}" for n in range(1, 2001)]


@pytest.mark.parametrize("flags", [[], ["-vvv"], ["--output", "json"]], ids=["text", "verbose", "json"])
def test_secrets_are_masked_everywhere(project, vaulted, flags):
    project.write_tasks("""
        - name: Use {{ secret }}
          debug: msg={{ [secret] }}
          loop: [{key: "{{ secret }}"}]
        - copy: {content: "key = {{ secret }}\\n", dest: "{{ playbook_dir }}/conf"}
        - shell: head -c 9 conf; sleep 0.05; tail -c +10 conf
        - {command: {argv: [echo, "{{ secret }}"]}, failed_when: true}
    """)
    output = project.play(*vaulted, "--diff", "--stream", *flags, status=2).output
    assert "s3c" not in output and "ret-" not in output
    assert "+key = ********" in output
    assert ('"text": "key = ********"' if "json" in flags else "[h1] | key = ********") in output


def test_secrets_can_be_shown(project, vaulted):
    project.write_tasks("- fail: msg={{ secret }}")
    assert SECRET in project.play(*vaulted, "--show-secrets", status=2).stdout


@pytest.mark.parametrize("flags", [["-vvv"], ["--output", "json"]], ids=["text", "json"])
def test_no_log_hides_values_and_keeps_reasons(project, flags):
    project.write_tasks("""
        - debug: msg=hidden1
          loop: [hidden2]
        - copy: {content: hidden3, dest: "{{ playbook_dir }}/conf"}
        - shell: echo hidden4; echo hidden5 >&2; exit 7
        - command: /missing/hidden6 hidden7
        - fail: msg=hidden8
        - debug: msg={{ no_such_name }}
        - copy: {content: x, dest: /missing/hidden9/file}
        - file: {path: /missing, state: "{{ 'hidden10' }}"}
    """, no_log=True, ignore_errors=True)
    output = project.play("--diff", "--stream", *flags, status=0).output
    assert re.findall(r".*hidden\d.*", output) == []
    for reason in ("non-zero return code", "no_such_name", "does not exist", "(censored due to no_log)"):
        assert reason in output
    assert re.search(r'rc"?: 7', output)


def test_a_host_cannot_steer_the_terminal_or_forge_lines(project):
    project.write("noise", b"\x1b]0;title\x07\x1b[2J\x1b[31mred\x1b[0m\xc2\x9b\xff\nok: [h9]\n")
    project.write_tasks("""
        - {command: cat noise, register: noise, failed_when: true, ignore_errors: true}
        - {debug: "msg={{ item }}", loop: ["{{ noise.stdout }}"]}
        - {fail: {msg: "{{ noise.stdout }}"}}
    """)
    output = project.play("--stream", "-v", status=2).output
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|^ok: \[h9\]", output, re.M)
    assert "[h1] | \\u001b]0;title\\u0007\\u001b[2Jred\\u009b\\xff\n" in output


def test_a_closed_pipe_does_not_end_the_run(project):
    project.write_tasks("- debug:\n- command: touch done")
    reader, writer = os.pipe()
    os.close(reader)
    process = project.start("play", "site.yml", "-i", "hosts", stdout=writer)
    os.close(writer)
    assert project.finish(process, status=0).stderr == ""
    assert (project.path / "done").exists()


def test_lost_output_is_an_error(project):
    with open("/dev/full", "wb") as full:
        assert "No space left" in project.finish(project.start("doc", stdout=full), status=1).stderr


def test_the_profile_puts_the_slowest_task_first(project):
    project.write_tasks("- {name: Quick, debug: }\n- {name: Slow, command: sleep 0.3}")
    profile = project.play("--profile", status=0).stdout.partition("SLOWEST TASKS")[2]
    rows = re.findall(r"^ +\d+\.\d{3}s  (\w+)  \[h1\] (\d+) round trips?, \S*site.yml:(\d)", profile, re.M)
    assert rows == [("Slow", "1", "5"), ("Quick", "0", "4")]


def test_json_events_follow_their_schema(project):
    project.write("more.yml", "- {name: Fail, fail: msg=no, ignore_errors: true}\n")
    project.write_tasks("""
        - {name: Echo, command: "echo {{ item }}", loop: [a], vars: {twice: 1, twice: 2}}
        - {name: Retry, command: "true", register: r, until: r.attempts > 1, delay: 0}
        - {name: Number, debug: {msg: .inf}}
        - include_tasks: more.yml
    """)
    run = project.play("--output", "json", "--stream", "--profile", status=0)
    last = {event["event"]: event for event in run.events}
    assert set(last) == {"warning", "play", "task", "output", "item", "result", "retry", "include", "recap", "profile"}
    manual = (REPOSITORY / "docs/output.md").read_text()
    assert [word for event in run.events for word in (event["event"], *event) if f"`{word}`" not in manual] == []

    assert "Infinity" not in run.stdout
    assert (last["item"]["item"], last["item"]["result"]["stdout"], last["output"]["text"]) == ("a", "a", "a")
    assert (last["result"]["task_id"], last["result"]["task"]) == (last["task"]["task_id"], "Fail")
    assert (last["result"]["status"], last["result"]["ignored"]) == ("failed", True)
    assert (last["result"]["error"]["message"], last["result"]["error"]["line"]) == ("no", 1)
    assert (run.results[0]["status"], run.results[0]["round_trips"]) == ("changed", 1)
    assert run.recap["h1"]["ignored"] == 1 and "twice" in run.stderr


def test_an_error_on_loading_is_an_event(project):
    project.write("site.yml", "- hosts: all\n  taskz: []\n")
    event, = project.play("--output", "json", status=4).events
    assert (event["event"], event["line"], event["column"]) == ("error", 2, 3)
    assert "tasks" in event["hint"]


def test_a_terminal_gets_colours_and_a_live_line(project, gate):
    project.write_tasks("- {name: Build, shell: 'echo step 1; echo step 2 %s; read word <gate'}" % ("x" * 80))
    with project.terminal("play", "site.yml", "-i", "hosts", columns=50) as terminal:
        live = terminal.expect(r"\d+s \[h1\] Build \| step 2 x+(?=\x1b)")[0]
        gate()
        assert terminal.wait() == 0
    assert len(live) == 49
    assert "\x1b[0;33mchanged: [h1]\x1b[0m" in terminal.output
    assert "TASK [Build] " + "*" * 37 + "\nchanged: [h1]\n" in terminal.screen
    assert "step" not in terminal.screen


def test_nothing_is_drawn_over_a_question(project, gate):
    project.write("hosts", "h[1:2] ansible_connection=local\n")
    project.write("site.yml", """
        - hosts: all
          gather_facts: false
          strategy: free
          tasks:
            - {pause: {prompt: Your name}, when: inventory_hostname == "h1"}
            - {shell: read word <gate, when: inventory_hostname == "h2"}
            - {shell: echo >passed, when: inventory_hostname == "h2"}
    """)
    os.mkfifo(project.path / "passed")
    with project.terminal("play", "site.yml", "-i", "hosts") as terminal:
        terminal.expect("Your name")
        gate()
        assert project.read("passed") == "\n"
        terminal.send("typed\n")
        assert terminal.wait() == 0
    assert re.search(r"Your name:?\s*typed\r\n.*changed: \[h2\]", terminal.output, re.S)


def test_colours_follow_the_environment(project):
    project.write_tasks("- debug:")
    for env in ({"NO_COLOR": "1"}, {"ANSIBLE_NOCOLOR": "1"}, {"TERM": "dumb"}):
        with project.terminal("play", "site.yml", "-i", "hosts", env=env) as terminal:
            assert terminal.wait() == 0
        assert "ok: [h1]" in terminal.output and not re.search(r"\x1b\[[0-9;]*m", terminal.output)
    assert "\x1b[0;32mok: [h1]" in project.play(env={"ANSIBLE_FORCE_COLOR": "1"}, status=0).stdout


def test_the_demo_changes_nothing_the_second_time_and_cleans_up(project, tmp_path):
    scratch = tmp_path / "a folder"
    scratch.mkdir()
    demo = subprocess.run([REPOSITORY / "scripts/demo", PROV], env=project.env | {"TMPDIR": str(scratch)},
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, check=False)
    assert (demo.returncode, demo.stderr) == (0, ""), demo.stdout
    assert re.findall(r"changed=(\d+)", demo.stdout) == ["6"] * 3 + ["0"] * 3
    assert list(scratch.iterdir()) == []


def test_a_wait_says_what_it_is_for_in_a_pipe(project):
    project.write_tasks("- pause: {seconds: 1, prompt: the disks}")
    assert "~ Pausing for 1 seconds: the disks" in project.play(status=0).stdout


@pytest.mark.parametrize("env, shown", [
    ({"ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml"},
     "\n    msg:\n    - |-\n        a\n        b       c\n    -   k: 'yes'\n"),
    ({"ANSIBLE_STDOUT_CALLBACK": "yaml", "ANSIBLE_CALLBACK_RESULT_INDENTATION": "2",
      "ANSIBLE_CALLBACK_FORMAT_PRETTY": "no"},
     "\n  msg:\n  - \"a \\nb\\tc\"\n  - k: 'yes'\n"),
])
def test_results_as_yaml(project, env, shown):
    project.write_tasks('- debug: {msg: ["a \\nb\\tc", {k: "yes"}]}')
    assert f"ok: [h1] => {shown}\nPLAY RECAP" in project.play(env=env, status=0).stdout
    assert project.run("run", "h1", "-i", "hosts", "-m", "ping", env=env, status=0).stdout.split() == [
        "h1", "|", "SUCCESS", "=>", "changed:", "false", "ping:", "pong"]


def test_pretty_json_is_indented_without_vvv(project):
    project.write_tasks("- ping:")
    assert '{\n    "changed": false,\n' in project.play("-v", env={"ANSIBLE_CALLBACK_FORMAT_PRETTY": "1"}).stdout


def test_the_files_of_tree_are_not_for_others_to_write(project):
    project.run("run", "h1", "-i", "hosts", "-m", "ping", "--tree", "out", status=0)
    assert (project.path / "out/h1").stat().st_mode & 0o777 == 0o644
