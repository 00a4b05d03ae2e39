"""prov under the names of Ansible's commands."""

import json
import re

import pytest

from support.manual import run_section, shell
from support.project import PROV
from support.real_ansible import real_ansible

NAMES = ["ansible", "ansible-doc", "ansible-galaxy", "ansible-inventory", "ansible-playbook", "ansible-vault"]


@pytest.fixture
def links(project):
    """Their directory, which is first on the project's PATH."""
    directory = project.home / "libexec/prov"
    directory.mkdir(parents=True)
    for name in NAMES:
        (directory / name).symlink_to(PROV)
    project.env["PATH"] = f"{directory}:{project.env['PATH']}"
    return directory


def test_the_version_is_the_one_that_plays_see(project, links):
    config = project.write("ansible.cfg", "[defaults]\nlibrary = a:b\n")
    project.write_tasks("- debug: msg={{ ansible_version.full }}")
    version = project.play("--output", "json", status=0).messages[0]
    for name in NAMES:
        lines = shell(project, f"{name} -v --version").stdout.splitlines()
        assert lines[:3] == [f"{name} [core {version}]", f"  config file = {config}",
                             f"  configured module search path = {[f'{project.path}/a', f'{project.path}/b']}"]
        assert re.fullmatch(r"  prov version = \d+\.\d+\.\d+", lines[-1])


def test_each_name_is_its_command(project, links):
    project.write("password", "orange-kettle\n")
    project.write("group_vars/all.yml", "token: tin-whistle\n")
    project.write("requirements.yml", "[]\n")
    project.env["ANSIBLE_VAULT_PASSWORD_FILE"] = "password"
    shell(project, "ansible-vault encrypt group_vars/all.yml")
    assert project.read("group_vars/all.yml").startswith("$ANSIBLE_VAULT;")
    assert json.loads(shell(project, "ansible-inventory -i hosts -e a=1 --flush-cache --host h1").stdout) == {
        "ansible_connection": "local", "token": "tin-whistle"}
    assert shell(project, "ansible all -i hosts -a 'echo hello'").stdout == "h1 | CHANGED | rc=0 >>\nhello\n"
    assert "ansible.builtin.ping " in shell(project, "ansible-doc -l").stdout
    # Vagrant's own lines.
    shell(project, "ansible-galaxy info --help\n"
                   "ansible-galaxy install --role-file=requirements.yml --roles-path=r --force")


def test_what_packer_and_vagrant_pass(project, links, sshd):
    project.write("hosts", f"default ansible_host=127.0.0.1 ansible_user={sshd.user} ansible_port={sshd.port}\n")
    project.write_tasks("- command: echo {{ packer_build_name | default('vagrant') }}\n  register: r\n"
                        "- debug: var=r.stdout")
    project.env["ANSIBLE_HOST_KEY_CHECKING"] = "False"
    packer = shell(project, f"""ansible-playbook -e 'packer_build_name="a b" packer_builder_type=null' \
        --ssh-extra-args "'-o IdentitiesOnly=yes'" --scp-extra-args "'-O'" -e ansible_ssh_private_key_file={sshd.key} \
        -i hosts site.yml""")
    assert '"r.stdout": "a b"' in packer.stdout and "scp" not in packer.stderr
    vagrant = shell(project, f"""ANSIBLE_SSH_ARGS='-o UserKnownHostsFile=/dev/null -o IdentitiesOnly=yes \
        -o IdentityFile={sshd.key} -o ControlMaster=auto -o ControlPersist=60s' ansible-playbook --connection=ssh \
        --timeout=30 --sudo-user=nobody --limit=default --inventory-file=hosts '--extra-vars={{"a": 1}}' site.yml""")
    assert '"r.stdout": "vagrant"' in vagrant.stdout


def test_the_list_of_roles_is_laid_out_as_ansibles(project, links):
    for name in ("roles/a/meta/main.yml", "roles/b/tasks/main.yml", "roles/c/meta/main.yaml"):
        project.write(name, "")
    project.write("roles/a/meta/.galaxy_install_info", "version: 1.2.0\n")
    assert shell(project, "ansible-galaxy list -p roles").stdout == (
        f"# {project.path}/roles\n- a, 1.2.0\n- c, (unknown version)\n")
    run = shell(project, "ansible-galaxy role list -p roles b")
    assert run.stdout == "" and "no such role" in run.stderr


def test_the_manuals_commands(project, links):
    project.write_tasks("- ping:")
    run = run_section(project, "install.md", "In place of Ansible",
                      {"PREFIX": str(project.home), "PATH": "/usr/bin:/bin"})
    assert "prov version = " in run.stdout and run.recap["h1"]["ok"] == 1


def test_prov_is_not_taken_for_ansible_core(project, links):
    """Neither a link nor a wrapper is. The stand-in for the real one only notes that it was found."""
    wrapper = project.write("wrapper/ansible-playbook", f'#!/bin/sh\nexec {links}/ansible-playbook "$@"\n', 0o755)
    project.write("real/ansible-playbook", "#!/bin/sh\necho the real one >&2; exit 1\n", 0o755)
    project.write("filter_plugins/own.py", "class FilterModule:\n    def filters(self):\n        return {'own': str}\n")
    project.write_tasks("- debug: msg={{ 1 | own }}")
    path = f"{links}:{wrapper.parent}"
    for env, expected in [({"PATH": path}, "ansible-core is not installed"),
                          ({"PATH": f"{path}:{project.path}/real"}, "the real one"),
                          ({"PROV_ANSIBLE_PLAYBOOK": f"{links}/ansible-playbook"}, "is prov itself")]:
        run = project.play(env={"PROV_ANSIBLE_PLAYBOOK": "ansible-playbook"} | env)
        assert run.status != 0 and expected in run.output, run


def test_tests_and_benchmarks_pass_over_the_links(links, monkeypatch):
    monkeypatch.setenv("PATH", f"{links}:/usr/bin")
    assert real_ansible() == "/usr/bin/ansible-playbook"
    with pytest.raises(SystemExit, match="is prov"):
        real_ansible(str(links / "ansible-playbook"))


@pytest.mark.parametrize("words, hint", [
    (["site.yml"], "to run a playbook: prov play site.yml\n"),
    (["site.yml", "-e", "password=tin-whistle"], "to run a playbook: prov play site.yml ...\n"),
    (["-i", "hosts", "site.yaml"], "to run a playbook: prov play ...\n"),
    (["valdate", "site.yml"], "did you mean 'validate'?\n"),
])
def test_a_playbook_in_place_of_a_command(project, words, hint):
    assert project.run(*words, status=2).stderr.endswith(hint)
