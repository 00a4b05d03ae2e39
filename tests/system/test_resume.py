"""A run that is killed at any task can be resumed, or played again."""

import pytest

from support.killed import check_every_kill


@pytest.mark.parametrize("keyword", ["", "serial: 1", "strategy: free"])
def test_a_kill_at_each_task(project, keyword):
    project.write("hosts", "h1 ansible_connection=local\nh2 ansible_connection=local\n")
    assert check_every_kill(project, keyword) > 30


def test_kills_over_ssh(project, sshd):
    project.write("hosts", sshd.inventory("h1", "h2"))
    assert check_every_kill(project, every=5) > 30
