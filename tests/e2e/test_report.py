"""prov report, on the logs of real slices."""

import json
import random
import re
import signal
from pathlib import Path

import pytest

from support.sshd import free_port


def play(project, index, *args, count=2, **options):
    """The lines that one slice writes."""
    return project.play(f"--slice={index}/{count}", "--output=json", *args, **options).stdout.splitlines()


def report(project, *logs, flags=(), status=None):
    names = [project.write(f"{number}.log", "".join(line + "\n" for line in log)).name
             for number, log in enumerate(logs)]
    return project.run("report", *flags, *names, status=status)


@pytest.fixture
def logs(project):
    project.write("hosts", "h[1:4] ansible_connection=local\n")
    project.write_tasks("- debug: msg=hello")
    return [play(project, index) for index in range(2)]


def random_task(rng, hosts):
    when = f"inventory_hostname in {rng.sample(hosts, rng.randint(0, len(hosts) // 2))}"
    return rng.choice([
        {"debug": None, "when": when},
        {"debug": None, "changed_when": when, "notify": "restart", "loop": [1, 2]},
        {"fail": None, "when": when},
        {"fail": None, "when": when, "ignore_errors": True},
        {"block": [{"fail": None, "when": when}], "rescue": [{"debug": None}]},
        {"ping": None, "delegate_to": "down",
         "when": f"inventory_hostname == '{rng.choice(hosts * 2 + ['none'] * 20)}'"},
        {"meta": "end_host", "when": when},
    ])


@pytest.mark.parametrize("seed", range(8))
def test_the_merged_slices_equal_one_run(project, seed):
    rng = random.Random(seed)
    hosts = [f"n{number}" for number in rng.sample(range(1000), rng.randint(2, 12))]
    # One host of each play never fails: that all of a play's hosts did is what no slice can know.
    project.write("hosts", "\n".join(hosts) + f"\nsound\ndown ansible_host=127.0.0.1 ansible_port={free_port()}\n")
    project.write("site.yml", json.dumps([{
        "hosts": ["sound"] + rng.sample(hosts, rng.randint(1, len(hosts))), "gather_facts": False,
        "strategy": rng.choice(["linear", "free"]), "handlers": [{"name": "restart", "debug": None}],
        "tasks": [random_task(rng, hosts) for _ in range(4)],
    } for _ in range(3)]))
    count = rng.randint(2, 5)
    whole = project.play("--output=json")
    slices = [project.play(f"--slice={index + seed % 2}/{count}", "--output=json") for index in range(count)]
    assert sorted(host for run in slices for host in run.recap) == sorted(whole.recap)

    queues, mixed = [run.stdout.splitlines() for run in slices], []
    while any(queues):
        mixed.append(rng.choice([queue for queue in queues if queue]).pop(0))
    merged = report(project, mixed, flags=["--output=json"], status=whole.status)
    assert list(merged.recap.items()) == list(whole.recap.items())
    assert {event["host"] for event in merged.results} == {
        host for host, counts in whole.recap.items() if counts["failed"] or counts["unreachable"]}
    last = merged.events[-1]
    assert [last["slices"], last["merged"], last["exit_status"]] == [count, count, whole.status]


def test_a_slice_goes_on_when_all_of_its_hosts_in_a_play_failed(project, logs):
    project.write("site.yml", """
        - {hosts: "h*", gather_facts: false, tasks: [{fail: , when: "inventory_hostname not in groups.sound"}]}
        - {hosts: sound, gather_facts: false, tasks: [debug: ]}
        """)
    others = json.loads(logs[1][-2])["hosts"]
    project.write("hosts", "h[1:4]\n[sound]\nweb[1:9]\n" + "\n".join(others))
    assert report(project, play(project, 0), play(project, 1), status=2).recap == project.play(status=2).recap


def test_failures_are_shown_without_escapes(project, logs):
    project.write_tasks(r"""
        - {fail: msg=excused, ignore_errors: true, loop: [1]}
        - {block: [fail: msg=rescued], rescue: [debug: ]}
        - name: "Check \e]0;title\a"
          fail: {msg: "bad \e[2J\x9b{{ item }}"}
          loop: [one]
          when: inventory_hostname == 'h1'
        """)
    failing = [play(project, index) for index in range(2)]
    run = report(project, *failing, status=2)
    assert "TASK [Check \\u001b]0;title\\u0007]" in run.stdout and "site.yml:6:" in run.stdout
    assert "failed: [h1] (item=one) => bad \\u001b[2J\\u009bone\n" in run.stdout
    assert "excused" not in run.stdout and "=> rescued" not in run.stdout
    assert run.stdout.endswith("2 of 2 slices merged: exit status 2\n")
    as_json = report(project, *failing, flags=["--output=json"], status=2)
    assert not re.search("[^ -~\n]", run.output + as_json.output)


def test_what_kubectl_logs_gives(project, logs):
    project.write_tasks("- debug: msg=hello", hosts="all:nobody")
    runs = [project.play(f"--slice={index}/2", "--output=json", "--profile") for index in range(2)]
    assert "[WARNING]" in runs[0].stderr
    lines = [[f"[pod/prov-{index}-x/prov] 2025-01-02T03:04:05.123456789Z {line}" for line in run.output.splitlines()]
             for index, run in enumerate(runs)]
    mixed = [line for pair in zip(*lines) for line in (*pair, "", '    {"event": "indented text"}')]
    mixed += max(lines, key=len)[min(map(len, lines)):]
    assert len(project.run("report", "-", stdin="\ufeff" + "\r\n".join(mixed), status=0).recap) == 4
    assert len(project.run("report", stdin="\n\ufeff".join("\n".join(log) for log in logs), status=0).recap) == 4


def fault(project, *logs, flags=()):
    run = report(project, *logs, flags=flags, status=1)
    assert run.stdout.endswith("exit status 1\n")
    return run.stderr


def test_slices_that_are_not_one_run(project, logs):
    assert "slice 1/2 is missing" in fault(project, logs[0])
    assert "19/99 and 78 more are missing" in fault(project, play(project, 98, count=99))
    assert "their N differs" in fault(project, *logs, play(project, 2, count=3))
    assert "different --check" in fault(project, logs[0], play(project, 1, "--check"))
    assert "different inventory or --limit" in fault(project, logs[0], play(project, 1, "--limit", "h1"))
    project.write("hosts", "h[1:4] ansible_connection=local ansible_host=127.0.0.2\n")
    assert "different inventory" in fault(project, logs[0], play(project, 1))
    project.write("hosts", "h4\nh[1:4] ansible_connection=local\n")
    report(project, logs[0], play(project, 1), status=0)
    project.write_tasks("- debug: msg=changed")
    assert "slice 1/2 had different playbooks from slice 0/2\n  at 1.log:1" in fault(project, logs[0], play(project, 1))


def test_a_log_that_is_not_whole(project, logs):
    last = len(logs[1])
    assert f"cut short after this line: it was killed, or still runs\n  at 1.log:{last - 1}" in fault(
        project, logs[0], logs[1][:-1])
    assert "missing before this line\n  at 1.log:1" in fault(project, logs[0], logs[1][2:])
    assert "missing before this line\n  at 1.log:3" in fault(project, logs[0], logs[1][:2] + logs[1][3:])
    assert f"at 1.log:{last}" in fault(project, logs[0], logs[1][:-1] + [logs[1][-1][:-9]])
    assert "given twice" in fault(project, *logs, logs[0])


def test_a_slice_that_was_played_again(project, logs):
    killed, again = logs[0][:2] + [logs[0][2][:30]], play(project, 2)
    assert "slice 0/2 was played twice: here and at 0.log:1" in fault(project, *logs, again)
    run = report(project, again, killed, logs[1], flags=["--last-attempt"], status=0)
    assert [counts["ok"] for counts in run.recap.values()] == [1] * 4
    assert "this attempt is not counted\n  at 1.log:1" in run.stderr
    assert "cut short" in fault(project, *logs, again[:-1], flags=["--last-attempt"])


def test_runs_that_were_split_by_hand(project, logs):
    def part(limit):
        return project.play("--output=json", "--limit", limit).stdout.splitlines()

    project.write_tasks("""
        - {fail: msg=excused, ignore_errors: true}
        - {fail: msg=fatal, when: inventory_hostname == 'h3'}
        - meta: end_host
        """)
    first, second, whole = part("h1,h2"), part("h3,h4"), project.play(status=2).recap
    for parts in (first, second), (first + second,), (part("all"),):
        run = report(project, *parts, status=2)
        assert run.recap == whole and "=> fatal" in run.stdout and "excused" not in run.stdout and not run.stderr
    assert "h1 is in 0.log too" in report(project, first, first, status=0).stderr
    assert "has no recap: it was killed, or still runs\n  at 1.log:" in fault(project, first, second[:-1])
    assert "has no recap" in fault(project, second[:-1] + first)
    assert "leaves no host" in fault(project, first, part("nobody"))
    assert "does not belong with slices\n  at 2.log:1" in fault(project, *logs, first)


def test_a_failure_that_no_count_shows(project, logs):
    project.write_tasks("- {block: [{fail: , run_once: true}], rescue: [debug: ]}")
    run = report(project, project.play("--output=json", status=2).stdout.splitlines(), status=2)
    assert not any(counts["failed"] for counts in run.recap.values())


def test_bad_input(project, logs):
    assert "0.log has no events" in fault(project, project.play("--slice=0/1").stdout.splitlines())
    assert "no event of prov\n  at 2.log:2" in fault(project, *logs, ["text", '{"level": "info"}'])
    assert "UTF-16" in project.run("report", project.write("wide", logs[0][0].encode("utf-16")), status=1).stderr
    assert "cannot read gone: No such file" in project.run("report", "gone", status=1).stderr
    assert "<stdin> has no events" in project.run("report", status=1).stderr
    assert "must be text or json" in project.run("report", "--output=xml", status=2).stderr


def test_fields_of_any_type(project, logs):
    project.write_tasks("- {fail: , loop: [1]}")
    events = [json.loads(line) for line in play(project, 0, count=1)]
    odd = [None, -1, 1 << 70, "\x1b[2J", [], {}, {"\x1b": {"ok": "x"}}, 1.5]
    rng = random.Random(1)
    cases = [(at, key, value) for at, event in enumerate(events) for key in event for value in rng.sample(odd, 2)]
    lines = [json.dumps(event | {"attempt": str(number)} | ({key: value} if index == at else {}))
             for number, (at, key, value) in enumerate(cases) for index, event in enumerate(events)]
    assert "\x1b" not in report(project, lines, flags=["--last-attempt"], status=1).output


def test_an_error_in_every_slice_is_shown_once(project, logs):
    project.write_tasks("- debug:", serial=1)
    run = report(project, play(project, 0), play(project, 1), status=4)
    assert run.stderr.count("--slice refuses serial") == 1 and "site.yml:5:" in run.stderr


def test_an_interrupted_slice(project, logs):
    project.write_tasks("- command: sleep 60")
    process = project.start("play", "site.yml", "-i", "hosts", "--slice=0/1", "--output=json", bufsize=0)
    start = process.stdout.readline().decode()
    process.send_signal(signal.SIGTERM)
    project.run("report", stdin=start + project.finish(process, status=99).stdout, status=99)


def test_custom_stats(project, logs):
    project.write_tasks("- set_stats: {data: {n: 1}}\n- set_stats: {data: {own: 1}, per_host: true}")
    shown = [play(project, index, env={"ANSIBLE_SHOW_CUSTOM_STATS": "1"}) for index in range(2)]
    custom = report(project, *shown, flags=["--output=json"], status=0).events[-2]["custom"]
    assert custom["slice 0/2"]["n"] + custom["slice 1/2"]["n"] == 4 and custom["h1"] == {"own": 1}


def test_memory_does_not_grow_with_the_log(project, logs):
    project.env["ASAN_OPTIONS"] = project.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    process = project.start("report")
    start, *_, end = map(json.loads, play(project, 0, count=1))
    sequence, peaks = 1, []
    process.stdin.write(json.dumps(start).encode() + b"\n")
    for _ in range(2):
        for sequence in range(sequence + 1, sequence + 2001):
            event = start | {"event": "output", "sequence": sequence, "text": "x" * 4000}
            process.stdin.write(json.dumps(event).encode() + b"\n")
        peaks.append(int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]))
    project.finish(process, json.dumps(end | {"sequence": sequence + 1}), status=0)
    assert peaks[1] - peaks[0] < 2000, "kilobytes more, after 8,000 more of log"
