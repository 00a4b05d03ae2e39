"""A private sshd on loopback, which lets in the current user and nobody else."""

import contextlib
import os
import pwd
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence


@dataclass
class Sshd:
    """`home` is HOME in its sessions, and holds the key pairs `host` and `user`."""

    home: Path
    port: int
    pid: int = 0  # of the listener

    @property
    def user(self) -> str:
        return pwd.getpwuid(os.geteuid()).pw_name

    @property
    def key(self) -> Path:
        return self.home / "user"

    @property
    def known_hosts(self) -> Path:
        return self.home / "known"

    @property
    def log(self) -> str:
        return (self.home / "log").read_text()

    @property
    def variables(self) -> str:
        """What follows a host's name in an INI inventory."""
        return (
            f"ansible_host=127.0.0.1 ansible_port={self.port} ansible_user={self.user} "
            f"ansible_ssh_private_key_file={self.key} "
            f"ansible_ssh_common_args='-o UserKnownHostsFile={self.known_hosts}'"
        )

    def inventory(self, *hosts: str) -> str:
        return "".join(f"{host} {self.variables}\n" for host in hosts or ["h1"])


def free_port() -> int:
    """A loopback port on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _is_locked_root() -> bool:
    """sshd refuses keys to a locked account, unless it leaves that decision to PAM."""
    return os.geteuid() == 0 and any(line.startswith("root:!") for line in Path("/etc/shadow").read_text().split("\n"))


def _configure(server: Sshd, extra: tuple[str, ...]) -> None:
    home = server.home
    server.known_hosts.write_text(f"[127.0.0.1]:{server.port} " + (home / "host.pub").read_text())
    lines = [
        f"ListenAddress 127.0.0.1:{server.port}", f"HostKey {home}/host", "PidFile none", "StrictModes no",
        *extra,  # sshd takes the first value that it reads
        f"AuthorizedKeysFile {home}/user.pub", "PasswordAuthentication no", "KbdInteractiveAuthentication no",
        "MaxStartups 200", f"UsePAM {'yes' if _is_locked_root() else 'no'}",
        f"SetEnv HOME={home} LC_ALL=C.UTF-8 TZ=UTC", "Subsystem sftp internal-sftp",
    ]
    (home / "config").write_text("\n".join(lines) + "\n")
    (home / "log").write_text("")


def _is_listening(server: Sshd, process: subprocess.Popen) -> bool:
    deadline = time.monotonic() + 30
    while process.poll() is None and time.monotonic() < deadline:
        if "Server listening on" in server.log:
            return True
        time.sleep(0.01)
    return False


@contextlib.contextmanager
def private_sshd(*extra: str, under: Sequence[str] = ()) -> Iterator[Sshd]:
    """Run sshd on a free port. `extra` are lines of sshd_config, which win over the defaults.

    `under` is a command that prepares something and then becomes sshd.
    """
    with tempfile.TemporaryDirectory(prefix="sshd-") as name:
        home = Path(name)
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", home / key], check=True)
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        for _ in range(3):  # something else may take the port first
            server = Sshd(home, free_port())
            _configure(server, extra)
            command = [*under, "/usr/sbin/sshd", "-D", "-f", f"{home}/config", "-E", f"{home}/log"]
            with subprocess.Popen(command, stdin=subprocess.DEVNULL, umask=0o022) as process:
                try:
                    if _is_listening(server, process):
                        server.pid = process.pid
                        yield server
                        return
                finally:
                    process.terminate()
        raise RuntimeError(f"sshd did not start: {server.log}")
