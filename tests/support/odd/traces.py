"""Where tasks with odd text run, and the traces that the text leaves there: see text.py."""

import base64
import contextlib
import io
import itertools
import json
import re
import subprocess
import tarfile
from typing import Any, Iterable, Iterator
from urllib.parse import unquote

import yaml

from support.fake_api import Request
from support.project import Project
from support.testbed import SCRIPT, Host

MARK = re.compile(r"q\d+q")
CANARY = "ran"
# These only start other programs, which are the ones to watch.
UNWATCHED = {"sh", "dash", "bash", "setsid", "env", "[", "test"}


class Traces:
    """Strings that hold a case's mark, by their kind: name, content, argument or request."""

    def __init__(self, commands: list[list[str]]):
        self._commands, self._found = commands, {}
        self._marked_commands: dict[str, list[list[str]]] = {}
        for command in commands:
            self.add("argument", command)
            for mark in set(MARK.findall(" ".join(command))):
                self._marked_commands.setdefault(mark, []).append(command)

    def add(self, kind: str, strings: Iterable[str]) -> None:
        for string in strings:
            for mark in set(MARK.findall(string)):
                self._found.setdefault(mark, {}).setdefault(kind, []).append(string)

    def of(self, mark: str) -> dict[str, list[str]]:
        return self._found.get(mark, {})

    def commands(self, mark: str) -> list[list[str]]:
        return self._marked_commands.get(mark, [])

    def before_canary(self) -> list[list[str]]:
        return [before for before, command in itertools.pairwise([[], *self._commands]) if command[0] == CANARY]

    @staticmethod
    def strings_in(data: Any) -> Iterator[str]:
        if isinstance(data, str):
            yield data
        elif isinstance(data, (list, tuple, dict)):
            for item in data.items() if isinstance(data, dict) else data:
                yield from Traces.strings_in(item)

    def add_file(self, name: str, content: str) -> None:
        if name.endswith(".yaml") and MARK.search(content):
            self.add("manifest", self.strings_in(list(yaml.load_all(content, yaml.CSafeLoader))))
        else:
            self.add("content", [content])

    def add_request(self, request: Request) -> None:
        parts = [unquote(request.path), request.query, request.form, request.body.decode(errors="replace")]
        for name, value in request.headers.items():
            raw = base64.b64decode(value[6:]) if value.startswith("Basic ") else value.encode("latin-1")
            parts += [name, raw.decode(errors="replace")]
        with contextlib.suppress(ValueError):
            parts.append(json.loads(request.body))
        self.add("request", self.strings_in(parts))


class Site:
    """A test host, or else the project's folder. Each program on its PATH first notes its arguments."""

    def __init__(self, project: Project, host: Host | None = None):
        self._before: dict[str, str] = {}
        if host:
            self.inventory, self._top = host.inventory(), "/usr/local"
            self._watched = "/root /home /etc /var/spool /var/cache/debconf"
            self._shell = [SCRIPT, "exec", host.folder, "env", "-C", "/root", "sh", "-ec"]
        else:
            self.inventory, self._top, self._watched = "hosts", str(project.home), "."
            self._shell = ["env", "-C", project.path, "sh", "-ec"]
            project.env["PATH"] = f"{self._top}/sbin:{self._top}/bin:{project.env['PATH']}"
        self._install_spies()

    def _sh(self, script: str, stdin: bytes = b"") -> bytes:
        return subprocess.run([*self._shell, f"PATH=/usr/sbin:/usr/bin:/sbin:/bin\n{script}"], input=stdin,
                              stdout=subprocess.PIPE, check=True).stdout

    def _install_spies(self) -> None:
        note = f"#!/bin/sh\nprintf '%s\\0' \"${{0##*/}}\" \"$@\" '<end>' >>{self._top}/commands\n"
        spy = note + f'PATH={self._top}/bin:/usr/sbin:/usr/bin:/sbin:/bin; exec "${{0##*/}}" "$@"\n'
        programs = set(self._sh("ls /usr/bin; ls /usr/sbin").decode().split()) - UNWATCHED
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name, script in ((f"bin/{CANARY}", note), ("spy", spy)):
                entry = tarfile.TarInfo(name)
                entry.size, entry.mode = len(script), 0o755
                tar.addfile(entry, io.BytesIO(script.encode()))
            for program in programs:
                entry = tarfile.TarInfo(f"sbin/{program}")
                entry.type, entry.linkname = tarfile.LNKTYPE, "spy"
                tar.addfile(entry)
        self._sh(f"tar -xf - -C {self._top}", archive.getvalue())

    def _files(self) -> Iterator[tuple[str, str]]:
        """Each one's name, and its content or where it leads."""
        archive = self._sh(f"tar -cf - --hard-dereference --absolute-names --exclude=site.yml {self._watched}")
        with tarfile.open(fileobj=io.BytesIO(archive), encoding="utf-8") as tar:
            for entry in tar:
                content = tar.extractfile(entry).read().decode(errors="replace") if entry.isfile() else ""
                yield f"{entry.name}\0{entry.linkname}", content

    def prepare(self, script: str) -> None:
        """What the script makes is no trace."""
        self._sh(f"sh -e; : >{self._top}/commands; chmod 666 {self._top}/commands", script.encode())
        self._before = dict(self._files())

    def traces(self, servers: Iterable) -> Traces:
        log = self._sh(f"cat {self._top}/commands").decode(errors="replace")
        traces = Traces([record.split("\0") for record in log.split("\0<end>\0") if record])
        for name, content in self._files():
            if name not in self._before:
                traces.add("name", [name])
            if content != self._before.get(name):
                traces.add_file(name.partition("\0")[0], content)
        for server in servers:
            for request in server.requests:
                traces.add_request(request)
        return traces
