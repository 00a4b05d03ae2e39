"""Runs prov or a peer once on a project, with new connections and its best settings."""

import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from support.real_ansible import real_ansible
from support.sshd import Sshd
from workloads import Workload

TITLES = {
    "prov": "prov", "mitogen": "Mitogen", "ansible": "Ansible", "rsync": "rsync", "scp": "scp", "sha1sum": "sha1sum",
}
CROWD_FORKS = 64  # prov's default
COPIERS = ("rsync", "scp")
MITOGEN = {
    "ANSIBLE_STRATEGY": "mitogen_linear",
    "ANSIBLE_STRATEGY_PLUGINS": "/usr/lib/python3/dist-packages/ansible_mitogen/plugins/strategy",
}
ENVIRONMENT = {
    "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8",
    "ANSIBLE_PIPELINING": "1", "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
    "ANSIBLE_SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=20s",
}


class Failure(Exception):
    """A run that does not count."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the tool and the children that it waited for
    megabytes: float


class Site(NamedTuple):
    """A workload's project, and the way to its hosts."""

    load: Workload
    root: Path
    sshd: Sshd
    link: Sshd  # `sshd` as the tools reach it


def _write_inventory(site: Site, sockets: Path) -> None:
    """One connection a host, as with real addresses. Mitogen would share one between hosts of equal settings."""
    hosts = [
        f"h{n} {site.link.variables} ansible_ssh_timeout={60 + n} ansible_control_path={sockets}/h{n}\n"
        for n in range(site.load.hosts)
    ]
    (site.root / "inventory/fleet").write_text("".join(["[fleet]\n", *hosts]))


def _copy_command(tool: str, site: Site) -> list[str]:
    link = site.link
    ssh = ["-F", "none", "-i", str(link.key), f"-oUserKnownHostsFile={link.known_hosts}", f"-oPort={link.port}"]
    out = f"{link.user}@127.0.0.1:{site.root}/out/"
    if tool == "rsync":
        return ["rsync", "-a", "-e", shlex.join(["ssh", *ssh]), "source/", out]
    return ["scp", "-r", *ssh, *map(str, (site.root / "source").iterdir()), out]


class Tools(NamedTuple):
    prov: str
    ansible: str

    def command(self, tool: str, site: Site) -> list[str]:
        if tool == "sha1sum":  # the least that tells whether the host's copy is right
            return ["find", "out", "-type", "f", "-exec", "sha1sum", "{}", "+"]
        if tool in COPIERS:
            return _copy_command(tool, site)
        play = ["site.yml", "-i", "inventory", "-f", str(CROWD_FORKS if site.load.is_crowd else site.load.hosts)]
        if tool != "prov":
            return [real_ansible(self.ansible if tool == "ansible" else "/usr/bin/ansible-playbook"), *play]
        if site.load.remote:  # the sshd is the bastion too, and from there the host is near
            play += ["--remote", f"{site.link.user}@127.0.0.1:{site.link.port}", "-e", f"ansible_port={site.sshd.port}"]
        return [self.prov, "play", *play]

    def run(self, tool: str, site: Site, may_change: bool = True) -> Cost:
        with tempfile.TemporaryDirectory() as name:
            scratch, sockets = Path(name), Path(name, "sockets")
            sockets.mkdir()
            _write_inventory(site, sockets)
            # A child of Python starts with Python's memory on its account, so GNU time stands between.
            argv = ["/usr/bin/time", "-qf", "%U %S %M", "-o", f"{scratch}/cost", *self.command(tool, site)]
            env = ENVIRONMENT | {"HOME": str(site.root)} | (MITOGEN if tool == "mitogen" else {})
            with open(scratch / "output", "wb") as output:
                start = time.perf_counter()
                done = subprocess.run(
                    argv, cwd=site.root, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=False)
                seconds = time.perf_counter() - start
            for master in sockets.iterdir():
                subprocess.run(["ssh", "-qS", str(master), "-O", "exit", "localhost"], check=False)
            _check_output(tool, done.returncode, (scratch / "output").read_text(errors="replace"), may_change)
            user, system, kibibytes = map(float, (scratch / "cost").read_text().split())
        return Cost(seconds, user + system, kibibytes * 1024 / 1e6)


def _check_output(tool: str, status: int, output: str, may_change: bool) -> None:
    if status:
        start = max(output.find("fatal: "), 0) or max(len(output) - 1500, 0)
        raise Failure(f"{tool} ended with status {status}:\n{output[start:start + 1500]}")
    if not may_change and re.search(r" changed=[1-9]", output):
        raise Failure(f"{tool} changed a host that was up to date")
