"""What every module that changes a host must show.

    def test_group(project, debian):
        check_lifecycle(project, debian, present="- group: name=web", absent="- group: name=web state=absent",
                        probe="getent group web")
"""

from typing import NamedTuple

from support.project import Project, Run
from support.testbed import Host


class Change(NamedTuple):
    """What the probe printed before and after, and the run that made the change."""

    before: str
    after: str
    run: Run


def _observe(host: Host, probe: str) -> str:
    """A probe may fail, as it will for what is absent; one that cannot be run has shown nothing."""
    done = host.exec("sh", "-c", probe)
    assert done.returncode not in (126, 127), f"{probe}: {done.stderr}"
    return done.stdout + (f"(exit status {done.returncode})\n" if done.returncode else "")


def _changed(run: Run) -> list[str]:
    return [result["task"] for result in run.results if result["status"] == "changed"]


def check_change(project: Project, host: Host, tasks: str, probe: str, *, login: str = "root", **keywords) -> Change:
    """Check mode foresees a change and makes none, the first run makes it, and no later run finds more to do.

    `probe` is a shell script, run inside the host as root, whose output or status shows the state.
    `login` is as for Host.inventory(), and `keywords` are those of the play, such as become=True.
    """
    project.write_tasks(tasks, **keywords)

    def play(*flags: str) -> Run:
        return project.play("--output", "json", "--diff", *flags, inventory=host.inventory(login), status=0)

    before = _observe(host, probe)
    preview = play("--check")
    assert _changed(preview), f"check mode foresaw no change: {preview!r}"
    assert _observe(host, probe) == before, f"check mode changed the host: {preview!r}"

    first = play()
    after = _observe(host, probe)
    assert _changed(first) == _changed(preview), f"the first run differs from check mode: {first!r}"
    assert after != before, f"the first run left the host as it was:\n{after}"

    for name, flags in (("the second run", []), ("check mode after it", ["--check"])):
        again = play(*flags)
        assert not _changed(again), f"{name} reported a change: {again!r}"
    assert _observe(host, probe) == after, "the second run changed the host"
    return Change(before, after, first)


def check_lifecycle(project: Project, host: Host, *, present: str, absent: str, probe: str, **options) -> Change:
    """check_change() for the tasks `present`, then for `absent`, which must undo them. Returns the first."""
    made = check_change(project, host, present, probe, **options)
    removed = check_change(project, host, absent, probe, **options)
    assert removed.after == made.before, "removal did not restore the host"
    return made
