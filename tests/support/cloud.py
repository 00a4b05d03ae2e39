"""Runs of one cloud module, and the life cycle that every resource must show.

    keys = Module(project, metal, "equinix_ssh_key", **metal.arguments)
    keys.check_life_cycle(create={"label": "a", "key": KEY}, update={"label": "b"}, immutable={"size": 2})
"""

import json
from typing import Any, NamedTuple, Protocol

from support.project import Project, Run


class Service(Protocol):
    """A FakeApi, or anything else that can tell what was written to a service."""

    writes: Any


class LifeCycle(NamedTuple):
    """What the module returned."""

    created: dict
    updated: dict | None


class Module:
    """`common` are arguments of every task: the address, the credentials and a short poll_interval."""

    def __init__(self, project: Project, service: Service, name: str, /, **common):
        self.project, self.service, self.name, self.common = project, service, name, common

    def task(self, arguments: dict, **keywords) -> dict:
        return {self.name: self.common | arguments} | keywords

    def play(self, *tasks: dict, flags: tuple[str, ...] = (), **options) -> Run:
        """Play the tasks with JSON output. `options` are those of Project.run()."""
        self.project.write("site.yml", json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
        return self.project.play("--output", "json", "--diff", *flags, **options)

    def __call__(self, /, **arguments) -> dict:
        """The result of one task that must succeed."""
        return self.play(self.task(arguments), status=0).results[0]["result"]

    def error(self, /, **arguments) -> str:
        """The message of one task that must fail."""
        return self.play(self.task(arguments), status=2).results[0]["error"]["message"]

    def results(self, *arguments: dict) -> list[dict]:
        """The results of several tasks in one run, which must succeed."""
        return [result["result"] for result in self.play(*map(self.task, arguments), status=0).results]

    def check_errors(self, cases: dict[str, dict]) -> None:
        """In one run, each set of arguments fails with its key in the message."""
        run = self.play(*(self.task(arguments, ignore_errors=True) for arguments in cases.values()), status=0)
        for text, result in zip(cases, run.results, strict=True):
            assert text in (result["error"] or {}).get("message", ""), (text, result)

    def check_no_change(self, arguments: dict) -> dict:
        """Neither check mode nor a real run reports a change or sends a write."""
        before = self.service.writes
        run = self.play(self.task(arguments, check_mode=True), self.task(arguments), status=0)
        assert [result["status"] for result in run.results] == ["ok", "ok"], run
        assert self.service.writes == before, "a run with nothing to change sent a write"
        return run.results[1]["result"]

    def check_change(self, arguments: dict) -> dict:
        """Check mode foresees the change with a diff, a run makes it, and the next finds nothing to do."""
        before = self.service.writes
        preview = self.play(self.task(arguments), flags=("--check",), status=0).results[0]
        assert preview["status"] == "changed" and preview["diff"], preview
        assert self.service.writes == before, "check mode sent a write"

        done = self.play(self.task(arguments), status=0).results[0]
        assert done["status"] == "changed" and done["diff"] == preview["diff"], done
        assert self.service.writes != before, "a change was reported, but nothing was written"
        self.check_no_change(arguments)
        return done["result"]

    def check_refusal(self, arguments: dict, message: str) -> None:
        """Check mode and a real run both fail with this in their message, and write nothing."""
        before = self.service.writes
        run = self.play(self.task(arguments, check_mode=True, ignore_errors=True), self.task(arguments), status=2)
        assert [message in (result["error"] or {}).get("message", "") for result in run.results] == [True] * 2, run
        assert self.service.writes == before, "a refused change sent a write"

    def check_life_cycle(self, *, create: dict, update: dict | None, immutable: dict | None,
                         by_id: bool = False) -> LifeCycle:
        """Create, update, be refused each change in `immutable`, and delete; each in check mode, and twice.

        `update` and `immutable` are laid over `create`; None is for a resource without such fields.
        With `by_id`, the refused tasks also name the resource's id.
        """
        created = self.check_change(create)
        arguments = create | (update or {})
        updated = self.check_change(arguments) if update else None
        assert not updated or updated.get("id") == created.get("id"), "the update made another resource"
        for name, value in (immutable or {}).items():
            self.check_refusal(arguments | {name: value} | ({"id": created["id"]} if by_id else {}),
                               f"cannot change {name}")
        self.check_change(arguments | {"state": "absent"})
        return LifeCycle(created, updated)
