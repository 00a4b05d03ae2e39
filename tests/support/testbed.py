"""Throwaway machines from tests/testbed/host, whose header describes them. They need root."""

import contextlib
import ipaddress
import socketserver
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Iterator

SCRIPT = Path(__file__).resolve().parents[1] / "testbed/host"


@dataclass
class Host:
    """`folder` holds its `key` and `known_hosts`, and gives it its name."""

    folder: Path
    address: str

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def private_address(self) -> str:
        return (self.folder / "private-address").read_text().strip()

    @property
    def near_address(self) -> str:
        """This machine's end of the host's own link."""
        return str(ipaddress.ip_address(self.address) - 1)

    def inventory(self, login: str = "root") -> Path:
        """`login` is root, or on Debian `sudo` (no password) or `password` (sudo, with one)."""
        return self.folder / {"root": "hosts", "sudo": "hosts-sudo", "password": "hosts-password"}[login]

    def login(self, user: str = "root") -> dict:
        """A host's variables, for a user that has root's authorized keys."""
        return {"ansible_host": self.address, "ansible_user": user,
                "ansible_ssh_private_key_file": f"{self.folder}/key",
                "ansible_ssh_common_args": f"-o UserKnownHostsFile={self.folder}/known_hosts"}

    def exec(self, *command: str, stdin: str = "") -> subprocess.CompletedProcess:
        """Run a command inside, as root and without SSH."""
        return subprocess.run([SCRIPT, "exec", self.folder, *command], input=stdin, capture_output=True, text=True,
                              timeout=600, check=False)

    def sh(self, script: str, stdin: str = "") -> str:
        """The output of a script that must succeed."""
        done = self.exec("sh", "-ec", script, stdin=stdin)
        assert done.returncode == 0, f"{script}: exit status {done.returncode}\n{done.stdout}{done.stderr}"
        return done.stdout


@contextlib.contextmanager
def serving(host: Host, handler) -> Iterator[str]:
    """A TCP server for that host alone, as ADDRESS:PORT."""
    with socketserver.ThreadingTCPServer((host.near_address, 0), handler) as server:
        server.daemon_threads, server.block_on_close = True, False
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield "{}:{}".format(*server.server_address)
        finally:
            server.shutdown()


@contextlib.contextmanager
def booted(kind: str = "debian", *, name: str = "", packages: Iterable[str] = (), python: bool = False,
           network: str = "") -> Iterator[Host]:
    """`packages` are offered by the host's apt source, not installed. The name defaults to the kind."""
    options = ["--kind", kind]
    options += [word for package in packages for word in ("--packages", package)]
    options += ["--python"] if python else []
    options += ["--network", network] if network else []
    with tempfile.TemporaryDirectory(prefix="testbed-") as scratch:
        folder = Path(scratch, name or kind)
        try:
            up = subprocess.run([SCRIPT, "up", folder, *options], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                text=True, check=True)
            yield Host(folder, up.stdout.strip())
        finally:
            subprocess.run([SCRIPT, "down", folder], stdin=subprocess.DEVNULL, check=True)
