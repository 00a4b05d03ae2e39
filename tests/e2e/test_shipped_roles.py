"""The roles that come with prov. tests/system/test_install.py has them in installed copies."""

import shutil

import pytest

from support.project import PROV, REPOSITORY


def test_they_are_found_from_anywhere(project):
    project.write("site.yml", "- {hosts: all, gather_facts: false, roles: [website]}")
    assert "website : Write the front page" in project.play("--list-tasks", status=0).stdout
    project.write("site.yml", "- {hosts: all, gather_facts: false, roles: [websit]}")
    stderr = project.play(status=1).stderr
    assert f"{REPOSITORY}/roles" in stderr and "website" in stderr


@pytest.mark.parametrize("place", ["book/roles", "book", ".", "../home/.ansible/roles"])
def test_a_role_of_the_users_comes_first(project, place):
    project.write(f"{place}/website/tasks/main.yml", "- debug: msg=mine")
    project.write("book/site.yml", "- {hosts: all, gather_facts: false, roles: [website]}")
    assert "mine" in project.run("play", "book/site.yml", "-i", "hosts", status=0).stdout


@pytest.mark.parametrize("name", ["website", "{{ ['web', 'site'] | join }}"])
def test_the_bastion_gets_the_callers_copy(project, sshd, name):
    project.write_tasks(f'- include_role: {{name: "{name}"}}', vars={"website_root": str(project.home / "site")},
                        hosts="web")
    project.write("hosts", "[web]\nh1 ansible_connection=local\n")
    bare = shutil.copy(PROV, project.home)
    run = project.play("--remote", f"{sshd.user}@127.0.0.1:{sshd.port}", "--private-key", sshd.key,
                       "--ssh-common-args", f"-o UserKnownHostsFile={sshd.known_hosts}", "--remote-prov", bare,
                       "--remote-dir", project.home.parent / "far", "--output", "json", "-v", status=0)
    copied = next(result for result in run.results if result["module"].endswith("copy"))
    assert copied["result"]["src"].startswith(str(project.home.parent / "far"))
    assert "A small site" in project.read(project.home / "site/public/index.html")
