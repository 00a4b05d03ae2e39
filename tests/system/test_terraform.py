"""The Terraform module and the examples of docs/terraform.md, with real terraform and tofu."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from support.fake_hetzner import FakeHetzner
from support.project import REPOSITORY, TIMEOUT_S
from support.relay import listener, relay
from support.sshd import free_port
from support.terraform import TOOLS, Terraform

SECRETS = {"token": "tin-{{ whistle }}-é1", "marked": "penny-farthing-2"}
LATE_S = 10


@pytest.fixture(params=["terraform", "tofu"])
def terraform(request, project):
    return Terraform(request.param, project)


CONFIGURATION = """
    variable "port" {}
    variable "user" {}
    variable "key" { sensitive = true }
    variable "token" { sensitive = true }
    variable "marked" { sensitive = true }
    variable "word" { default = "one" }
    variable "name" { default = "web1" }
    variable "undo" { default = "undo.yml" }

    # Like a machine's address, its output is unknown until the apply.
    resource "terraform_data" "machine" { input = "127.0.0.1" }

    module "configure" {
      source           = "./modules/prov"
      playbook         = "site.yml"
      destroy_playbook = var.undo == "" ? null : var.undo
      roles_path       = ["shared"]
      inventory        = { web = { hosts = { (var.name) = { ansible_host = terraform_data.machine.output } } } }
      connection       = { user = var.user, port = var.port, private_key = var.key, timeout = "90s" }
      vars             = { word = var.word, marked = var.marked, machine = terraform_data.machine.id }
      secrets          = { token = var.token }
    }
"""


def configure(terraform, server, port):
    """Each play leaves a line in `plays`, in the host's home."""
    project = terraform.project
    project.write("main.tf", CONFIGURATION)
    project.write("site.yml", """
        - hosts: web
          gather_facts: false
          vars_files: [settings.yml]
          roles: [app]
          tasks:
            - fetch: {src: ~/plays, dest: fetched.yml, flat: true}
    """)
    project.write("settings.yml", "size: 1\n")
    project.write("shared/app/tasks/main.yml", """
        - shell: echo up {{ inventory_hostname }} {{ word }} >>~/plays
        - debug: {msg: "token {{ token }} marked {{ marked }}"}
        - shell: echo {{ token | quote }} {{ marked }}; test {{ word }} != broken
    """)
    project.write("undo.yml", """
        - hosts: web
          gather_facts: false
          tasks:
            - shell: echo down {{ inventory_hostname }} {{ word }} {{ token | quote }} | tee -a ~/plays
    """)
    terraform.set(port=port, user=server.user, key=server.key.read_text(), **SECRETS)
    terraform.init()


def take_log(server):
    log = server.home / "plays.taken"
    with contextlib.suppress(FileNotFoundError):
        (server.home / "plays").rename(log)
        return log.read_text().splitlines()
    return []


def assert_no_secret(terraform, server):
    for secret in ["whistle", "farthing", *server.key.read_text().splitlines()[1:-1]]:
        assert secret not in terraform.printed


def test_a_late_host_is_configured_and_only_changes_play_again(terraform, project, new_sshd):
    server, port = new_sshd(), free_port()
    configure(terraform, server, port)
    with terraform.start("apply") as apply:
        # This line can be read only if the output is live: nothing listens yet.
        for line in apply.stdout:
            terraform.printed += line
            if "(local-exec): [WARNING]" in line:
                break
        time.sleep(LATE_S)
        with listener(lambda near: relay(near, server.port), port):
            terraform.printed += apply.stdout.read()
            assert apply.wait() == 0, terraform.printed
            assert take_log(server) == ["up web1 one"]
            assert "token ******** marked ********" in terraform.printed
            play_through_changes(terraform, project, server)
    assert_no_secret(terraform, server)


def play_through_changes(terraform, project, server):
    project.write("undo.yml", project.read("undo.yml") + "# edited\n")
    assert (project.path / "fetched.yml").exists() and "No changes." in terraform.run("apply")
    assert take_log(server) == []

    for name in ("shared/app/tasks/main.yml", "settings.yml"):
        project.write(name, project.read(name) + "# edited\n")
        terraform.run("apply")
        assert take_log(server) == ["up web1 one"]

    terraform.set(name="web2", word="broken", token="new-whistle")
    assert "failed=1" in terraform.run("apply", status=1)
    assert take_log(server) == ["up web2 broken"]

    terraform.run("destroy")
    assert take_log(server) == ["down web2 broken new-whistle"]


def test_taking_the_destroy_playbook_away_does_not_play_it(terraform, new_sshd):
    server = new_sshd()
    configure(terraform, server, server.port)
    terraform.run("apply")
    terraform.set(undo="")
    terraform.run("apply")
    assert "whistle" not in terraform.project.read("terraform.tfstate")
    terraform.run("destroy")
    assert take_log(server) == ["up web1 one"]
    assert_no_secret(terraform, server)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_ctrl_c_stops_the_command_on_the_host(terraform, project, new_sshd):
    server = new_sshd()
    configure(terraform, server, server.port)
    project.write("shared/app/tasks/main.yml", "- shell: echo $$ >~/new; mv ~/new ~/pid; exec sleep 100\n")
    with terraform.start("apply") as apply:
        wait_until((server.home / "pid").exists)
        os.killpg(apply.pid, signal.SIGINT)
        apply.communicate(timeout=TIMEOUT_S)
    command = ["ps", "-o", "args=", "-p", (server.home / "pid").read_text().strip()]
    wait_until(lambda: "sleep 100" not in subprocess.run(command, capture_output=True, text=True).stdout)
    assert apply.returncode == 1


def test_prov_finishes_the_play_when_terraform_is_stopped(terraform, project, new_sshd):
    server = new_sshd()
    configure(terraform, server, server.port)
    project.write("shared/app/tasks/main.yml", """
        - {name: held, shell: "until [ -e ~/go ]; do sleep 0.05; done"}
        - debug: {msg: into the closed pipe}
        - shell: echo survived >~/plays
    """)
    with terraform.start("apply") as apply:
        next(line for line in apply.stdout if "TASK [app : held]" in line)
        apply.terminate()
        apply.communicate(timeout=TIMEOUT_S)
    (server.home / "go").touch()
    wait_until((project.path / "fetched.yml").exists)
    assert apply.returncode == 1 and take_log(server) == ["survived"]


def test_the_module_plays_from_a_bastion(terraform, project, new_sshd):
    server, gate = new_sshd(), new_sshd()
    configure(terraform, server, server.port)
    project.write("main.tf", project.read("main.tf").replace('timeout = "90s" }', f"""
        bastion_host = "127.0.0.1", bastion_port = {gate.port}, bastion_private_key_file = "{gate.key}" }}
        remote = {{}}"""))
    terraform.run("apply")
    assert take_log(server) == ["up web1 one"] and (gate.home / ".cache/prov").is_dir()
    assert project.read("fetched.yml") == "up web1 one\n" and "No changes." in terraform.run("apply")
    terraform.run("destroy")
    assert take_log(server) == [f"down web1 one {SECRETS['token']}"]
    assert_no_secret(terraform, server)


def examples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / "docs/terraform.md").read_text(), re.M | re.S)


def test_the_examples_of_the_manual_work_as_pasted(terraform, project, new_sshd):
    first, _, converted, _, plain, external = examples("hcl")
    site, kernel = examples("yaml")
    server = new_sshd()
    project.write("main.tf", first)
    project.write("site.yml", site)
    terraform.set(host="127.0.0.1", port=server.port, user=server.user, key_file=server.key)
    terraform.init()
    terraform.run("apply")
    assert (server.home / "greeting").read_text() == "Hello from Terraform\n"

    (project.path / "roles").mkdir()
    project.write_tasks("- shell: echo {{ group_names[0] }} >>~/plays")
    provider, = TOOLS.glob("plugins/*/hashicorp/external")
    source = json.dumps(str(provider.relative_to(TOOLS / "plugins")))
    variables = first[:first.index("module ")]
    project.write("main.tf", variables + converted + plain + external
                  + f"terraform {{\n required_providers {{\n external = {{ source = {source} }}\n }}\n}}\n")
    project.write("kernel.yml", kernel)
    terraform.init()
    assert 'kernel = "Linux"' in terraform.run("apply")
    assert sorted(take_log(server)) == ["ungrouped", "web"]


def test_a_plays_file_logs_in_with_a_password_and_becomes_another_user(project, new_host):
    host, password = new_host("debian"), "{{ tin }} whistle"
    host.sh("chpasswd; echo 'PasswordAuthentication yes' >/etc/ssh/sshd_config.d/00-password.conf;"
            "systemctl restart ssh", stdin=f"sudoer:{password}\n")
    plays = [{"module": {"module": "command", "args": "id -un", "one_line": True}} | keys
             for keys in ({}, {"become": True}, {"become": True, "become_user": "nobody"})]
    connection = {"host": "127.0.0.1", "user": "sudoer", "password": password, "timeout": "20s",
                  "bastion_host": host.address}
    run = project.run("play", "-", stdin=json.dumps({"connection": connection, "plays": plays}), status=0)
    assert [line.split()[-1] for line in run.stdout.splitlines()] == ["sudoer", "root", "nobody"]


def test_the_vswitch_example_keeps_its_id_and_cancels_on_destroy(terraform):
    project = terraform.project
    shutil.copytree(REPOSITORY / "terraform/examples/hetzner-vswitch", project.path, dirs_exist_ok=True)
    source = next((TOOLS / "plugins").glob("*/hashicorp/external")).relative_to(TOOLS / "plugins")
    project.write("offline.tf",
                  f'terraform {{\n required_providers {{\n external = {{ source = "{source}" }}\n }}\n}}\n')
    terraform.init()
    with FakeHetzner() as robot:
        robot.polls = 0
        terraform.env |= robot.environment
        terraform.set(name="it's $(edge)")
        for servers, members in (('["1501", "192.0.2.12"]', [1501, 1502]), ('["1502", "1503"]', [1502, 1503])):
            terraform.set(servers=servers)
            assert 'id = "7001"' in terraform.run("apply")
            assert robot.members(7001) == dict.fromkeys(members, "ready")
        writes = robot.writes
        terraform.run("plan", "-detailed-exitcode")
        assert robot.writes == writes and not robot.vswitches[7001]["cancelled"]
        terraform.run("destroy")
        assert [(entry["name"], entry["cancelled"]) for entry in robot.vswitches.values()] == [("it's $(edge)", True)]
        assert robot.environment["HROBOT_API_PASSWORD"] not in terraform.printed + project.read("terraform.tfstate")
