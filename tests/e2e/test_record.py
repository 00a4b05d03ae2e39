"""The run record's store, and `prov history`. See docs/resume.md."""

import contextlib
import resource
import sqlite3
import stat
from pathlib import Path

import pytest

from support.waiting import until

UNUSABLE = "the run record cannot be used"


@pytest.fixture
def state(project):
    project.write_tasks("""
        - {name: write, copy: {content: x, dest: x}, notify: restart}
        - {name: check, assert: {that: broken is undefined}}
        """, handlers=[{"name": "restart", "shell": "echo >>restarts"}])
    return project.home / ".local/state/prov"


def query(state, script):
    with contextlib.closing(sqlite3.connect(state / "record.db")) as database, database:
        return database.execute(script).fetchall()


def history(project, *words):
    return project.run("history", *words, "--output", "json", status=0).events


def test_history_lists_runs_and_shows_one(project, state):
    assert history(project) == [] and not state.exists()
    project.play("-e", "broken=1", status=2)
    site = project.path / "site.yml"
    assert project.run("history", "1", status=0).stdout.split("\n")[3:] == [
        "h1", f"  changed      write  {site}:4", f"  failed       check  {site}:5", "  owed         restart", ""]
    project.play(status=0)
    project.play(status=0)
    assert [tuple(map(run.get, ["id", "result", "status", "changed", "playbooks"])) for run in history(project)] == [
        (1, "failed", 2, 1, str(site)), (2, "ok", 0, 1, str(site)), (3, "ok", 0, 0, str(site))]
    assert history(project, "2")[0]["hosts"] == {
        "h1": [{"outcome": "changed", "task": "restart", "place": f"{site}:7"}]}
    assert history(project, "last")[0]["hosts"] == {}
    assert "has no run '4'" in project.run("history", "4", status=1).stderr
    project.run("history", "first", status=2)


def test_history_tells_a_run_that_goes_on_from_one_that_was_killed(project, state):
    project.write_tasks("- group_by: key=g\n- copy: {content: x, dest: x}\n- wait_for: {path: never}")
    process = project.start("play", "site.yml", "-i", "hosts")
    until(lambda: [list(run["hosts"]) for run in history(project) and history(project, "last")], [["h1"]])
    assert history(project)[0]["result"] == "running"
    process.kill()
    project.finish(process)
    assert [(run["result"], run["status"], run["changed"]) for run in history(project)] == [("killed", None, 1)]


def test_it_is_private_and_lies_where_it_is_told(project, state):
    project.play("-e", "broken=1", status=2)
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in [state, *state.iterdir()]} == {
        "prov": 0o700, "record.db": 0o600, "locks": 0o600, "1.journal": 0o600}
    for env in {"XDG_STATE_HOME": f"{project.path}/xdg"}, {"PROV_STATE_DIR": "own"}, {"PROV_STATE_DIR": "/dev/null"}:
        assert project.play(env=env, status=0).stderr == ""
    assert (project.path / "xdg/prov/record.db").exists() and (project.path / "own/record.db").exists()
    assert len(history(project)) == 1


@pytest.mark.parametrize("damage, reason", [
    (lambda state: state.chmod(0o777), "others can write to it"),
    (lambda state: (state / "record.db").write_text("no database " * 20), "it is damaged; delete it"),
    (lambda state: (state / "2.journal").mkdir(), "Is a directory"),
    (lambda state: query(state, "PRAGMA user_version = 2"), "a later release of prov has written it"),
])
def test_one_that_cannot_be_used_gives_one_warning_and_is_left_alone(project, state, damage, reason):
    project.play(status=0)
    (project.path / "x").unlink()
    damage(state)
    before = {path: path.read_bytes() for path in state.iterdir() if path.is_file()}
    run = project.play(status=0)
    assert run.stderr.count(UNUSABLE) == 1 and reason in run.stderr and project.read("restarts") == "\n\n"
    assert {path: path.read_bytes() for path in state.iterdir() if path.is_file()} == before


def test_without_a_home_it_does_not_go_into_the_project(project, state):
    run = project.play(env={"HOME": "nowhere"}, status=0)
    assert run.stderr.count(UNUSABLE) == 1 and "HOME" in run.stderr and not (project.path / "nowhere").exists()


def test_a_directory_that_cannot_be_made(project, state):
    assert project.play(env={"PROV_STATE_DIR": "hosts/state"}, status=0).stderr.count(UNUSABLE) == 1


def test_it_is_bounded(project, state):
    project.play("-e", "broken=1", status=2)
    query(state, "UPDATE runs SET started = started - 31 * 86400")
    query(state, "UPDATE owed SET since = since - 91 * 86400 * 1000000")
    project.write_tasks("- debug:", hosts="localhost")
    project.play(status=0)
    assert query(state, "SELECT id FROM runs") == [(2,)] and query(state, "SELECT * FROM owed") == []
    assert sorted(path.name for path in state.iterdir()) == ["locks", "record.db"]

    query(state, "WITH n(id) AS (SELECT 3 UNION SELECT id + 1 FROM n WHERE id < 300) "
                 "INSERT INTO runs (id, started, status, size) SELECT id, strftime('%s'), 0, 0 FROM n")
    project.play(status=0)
    assert query(state, "SELECT min(id), max(id) FROM runs") == [(102, 301)]
    query(state, "UPDATE runs SET size = 200 << 20")
    project.play(status=0)
    assert query(state, "SELECT min(id), max(id) FROM runs") == [(300, 302)]


def test_runs_at_the_same_time_lose_nothing(project, state):
    hosts = [f"h{n}" for n in range(8)]
    project.write("hosts", "".join(f"{host} ansible_connection=local\n" for host in hosts))
    project.write("site.yml", project.read("site.yml").replace("dest: x", "dest: '{{ inventory_hostname }}'"))
    for process in [project.start("play", "site.yml", "-i", "hosts", "-l", host, "-e", "broken=1") for host in hosts]:
        assert UNUSABLE not in project.finish(process, status=2).stderr
    assert [run["result"] for run in history(project)] == ["failed"] * 8
    project.play(status=0)
    assert project.read("restarts") == "\n" * 8


def test_a_record_of_the_first_format(project, state):
    """Never write the fixture anew: it stands for what users have on their disks. Its run failed on h1."""
    fixture = Path(__file__).with_name("record-format-1")
    site = project.write("site.yml", (fixture / "site.yml").read_text())
    project.write("hosts", "".join(f"h{n} ansible_connection=local ansible_host=127.0.0.{n}\n" for n in (1, 2)))
    project.play("-e", "broken=1", status=2)
    [(command,)] = query(state, "SELECT command FROM runs")
    schema = query(state, "SELECT sql FROM sqlite_master ORDER BY name")

    for path in [*state.iterdir(), *project.path.glob("*.log")]:
        path.unlink()
    (state / "1.journal").write_bytes(bytes.fromhex((fixture / "journal.hex").read_text()))
    with contextlib.closing(sqlite3.connect(state / "record.db")) as database:
        database.executescript((fixture / "record.sql").read_text())
    # These depend on the project's directory.
    query(state, f"UPDATE runs SET command = {command}")
    query(state, f"UPDATE owed SET playbook = '{site}'")

    assert query(state, "SELECT sql FROM sqlite_master ORDER BY name") == schema
    assert query(state, "PRAGMA user_version") == [(1,)]
    assert [(event["outcome"], event["task"]) for event in history(project, "1")[0]["hosts"]["h1"]] == [
        ("changed", "first"), ("failed", "items"), ("owed", "restart")]
    assert "'restart' is still owed on h1," in project.play("--check").stderr
    assert project.play("--resume", "--output", "json", status=0).messages == [
        [{"list": [1, -2, 1.5, True, None], "text": "é"}, 2020, "first", ["a", "b"]]]
    assert project.read("h1.log").split() == ["b", "restart"] and not (project.path / "h2.log").exists()


def test_a_journal_that_fills_the_disk_keeps_its_handlers_and_is_not_resumed(project, state):
    project.write("site.yml", project.read("site.yml").replace(
        "- {name: check", "- set_fact: {large: \"{{ 'x' * 400000 }}\"}\n    - {name: check"))
    # Python ignores SIGXFSZ, and so will prov.
    process = project.start("play", "site.yml", "-i", "hosts", "-e", "broken=1", restore_signals=False,
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300000, 300000)))
    run = project.finish(process, status=2)
    assert run.stderr.count(UNUSABLE) == 1 and "To continue" not in run.stderr
    assert "was not recorded to its end" in project.play("--resume", status=1).stderr
    project.play(status=0)
    assert project.read("restarts") == "\n"
