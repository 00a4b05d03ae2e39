"""A run that is killed at any task can be resumed, or played again."""

import os
import signal
from pathlib import Path

import pytest

from support.killed import check_every_kill
from support.waiting import until


@pytest.mark.parametrize("keyword, every", [("", 1), ("serial: 1", 2), ("strategy: free", 3)])
def test_a_kill_at_each_task(project, keyword, every):
    project.write("hosts", "h1 ansible_connection=local\nh2 ansible_connection=local\n")
    assert check_every_kill(project, keyword, every=every) > 30


def test_kills_over_ssh(project, sshd):
    project.write("hosts", sshd.inventory("h1", "h2"))
    assert check_every_kill(project, every=9) > 30


def test_after_ctrl_c(project):
    project.write_tasks("""
        - {shell: "echo {{ item }} >>log; test {{ item }} != 2 || test -e over || exec sleep 600", loop: [1, 2, 3]}
        """)
    log = project.write("log", "")
    process = project.start("play", "site.yml", "-i", "hosts")
    until(log.read_text, "1\n2\n")
    process.send_signal(signal.SIGINT)
    assert project.finish(process, status=99).stderr.endswith("To continue: prov play --resume site.yml -i hosts\n")
    project.write("over", "")
    project.play("--resume", status=0)
    assert log.read_text().split() == ["1", "2", "2", "3"]


@pytest.mark.parametrize("victim", ["connection", "caller"])
def test_a_change_whose_result_never_arrives_owes_its_handler(project, sshd, bastion, victim):
    """The task has made its file when its connection is lost, or when the caller of its bastion is killed."""
    place = project.home.parent
    flags = bastion if victim == "caller" else []
    if not flags:
        project.write("hosts", sshd.inventory("h1"))
    project.write_tasks(f"""
        - shell: "echo $$ >pid; mv pid {place}/made; while test ! -e {place}/over; do sleep 0.05; done"
          args: {{chdir: {place}, creates: {place}/made}}
          notify: restart
        """, handlers=[{"name": "restart", "shell": f"echo once >>{place}/restarts"}])
    process = project.start("play", "site.yml", "-i", "hosts", *flags)
    until((place / "made").exists)
    os.kill(process.pid if flags else session_of(int(project.read("../made"))), signal.SIGKILL)
    (place / "over").touch()
    project.finish(process, status=-signal.SIGKILL if flags else 4)
    assert "still owed on h1" in project.play(*flags, status=0).stderr
    assert project.read("../restarts") == "once\n"


def session_of(pid):
    """The nearest sshd above a process."""
    while not (status := Path(f"/proc/{pid}/stat").read_text()).partition("(")[2].startswith("sshd"):
        pid = int(status.rpartition(")")[2].split()[1])
    return pid
