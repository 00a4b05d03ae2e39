"""Ending prov in the middle of every kind of task. tests/system/test_faults.py does the same through become."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.faults import BUSY_HOSTS, BUSY_SETUP, processes_with, snapshot, write_busy_play
from support.logins import login
from support.project import PROV
from support.relay import listener
from support.waiting import until

STATUSES = {signal.SIGINT: 99, signal.SIGTERM: 99, signal.SIGKILL: -signal.SIGKILL}
# One handler takes both of the signals that prov can catch.
ENDINGS = [("ssh", signal.SIGINT), ("local", signal.SIGTERM), ("remote", signal.SIGINT),
           ("ssh", signal.SIGKILL), ("local", signal.SIGKILL), ("remote", signal.SIGKILL)]


def start(project, new_sshd, way, top, web_port):
    """Every process of the run, here and there, has this TMPDIR."""
    environment = {"HOME": str(top), "TMPDIR": f"{top}/tmp", "PATH": f"{top}/bin:/usr/bin:/bin"}
    host, flags = {"ansible_connection": "local"}, []
    if way != "local":
        sshd = new_sshd("SetEnv " + " ".join(map("=".join, environment.items())))
    if way == "ssh":
        host = login(sshd)
    if way == "remote":
        project.write(top / ".ssh/config",
                      f"Port {sshd.port}\nIdentityFile {sshd.key}\nUserKnownHostsFile {sshd.known_hosts}\n")
        flags = ["--remote", "127.0.0.1", "--remote-prov", PROV, "--remote-dir", top / "far"]
    variables = " ".join(f"{name}='{value}'" for name, value in (host | {"top": top, "web_port": web_port}).items())
    return project.start("play", "site.yml", "-i", ",".join(BUSY_HOSTS), "--forks", "10", "-e", variables, *flags,
                         env=environment)


def end_a_busy_run(project, new_sshd, way, top, number):
    """Returns the process id of its job."""
    def answer_in_part(near):
        near.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart")
        (top / "began/get_url").touch()
        near.makefile("rb").read()

    job = top / "job"
    top.mkdir()
    subprocess.run(["sh", "-ec", BUSY_SETUP], cwd=top, check=True)
    with listener(answer_in_part) as port:
        process = start(project, new_sshd, way, top, port)
        try:
            until(lambda: len(os.listdir(top / "began")), len(BUSY_HOSTS))
            until(lambda: job.read_text().endswith("\n"))
        finally:
            os.killpg(process.pid, number)  # as a terminal does
            run = project.finish(process)
            (top / "go").touch()
    assert run.status == STATUSES[number], run
    return int(job.read_text())


def test_nothing_stays_but_jobs(project, new_sshd, tmp_path):
    """One test for all, since each waits two seconds for the SIGKILL of its stubborn commands."""
    def check(way, number):
        top = tmp_path / f"{way}-{number.name}"
        job = end_a_busy_run(project, new_sshd, way, top, number)
        try:
            until(lambda: processes_with(f"TMPDIR={top}/tmp"), [])
            assert Path(f"/proc/{job}/exe").exists(), top
        finally:
            os.kill(job, signal.SIGKILL)
        assert os.listdir(top / "dest") == ["file"] and snapshot(top / "dest") == {"file": b"old"}, top
        assert not os.listdir(top / "tmp") and not list(top.glob("far/*/runs/*")), top

    write_busy_play(project)
    with ThreadPoolExecutor(len(ENDINGS)) as pool:
        for done in [pool.submit(check, *ending) for ending in ENDINGS]:
            done.result()
