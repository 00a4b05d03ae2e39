"""The Terraform module that looks for drift, with real terraform and tofu."""

import json
import re
import secrets

import pytest
from support.project import REPOSITORY
from support.relay import listener, relay
from support.sshd import free_port
from support.terraform import Terraform

TOKEN = "tin-{{ whistle }}-é1"
REPLACED = "terraform_data.play must be replaced"
PLAIN, DRIFT = 'source = "./modules/prov"', 'source = "./modules/prov/drift"\ndrift_key_file = "drift.key"'


@pytest.fixture
def tofu(project):
    return Terraform("tofu", project)


def configure(terraform, server, port, source=DRIFT, address="terraform_data.machine.output", more="", login=""):
    project = terraform.project
    project.write("main.tf", f"""
        variable "key" {{ sensitive = true }}
        variable "token" {{ sensitive = true }}

        # Like a machine's address, its output is unknown until the apply.
        resource "terraform_data" "machine" {{ input = "127.0.0.1" }}

        module "configure" {{
          {source}
          playbook   = "site.yml"
          inventory  = {{ web = {{ hosts = {{ web1 = {{ ansible_host = {address} }} }} }} }}
          connection = {{ user = "{server.user}", port = {port}, private_key = var.key{login} }}
          secrets    = {{ token = var.token }}
          {more}
        }}
    """)
    if not (project.path / "drift.key").exists():
        project.write("drift.key", secrets.token_hex(32))
        project.write_tasks("""
            - {name: Greet, copy: {content: "hello {{ token }}", dest: ~/greeting}}
            - shell: echo up >>~/plays
              changed_when: false
        """)
    terraform.set(key=server.key.read_text(), token=TOKEN)
    terraform.init()


def plan(terraform, status):
    return " ".join(terraform.run("plan", "-detailed-exitcode", status=status).split())


def count_plays(server):
    return len((server.home / "plays").read_text().splitlines())


def assert_secrets_are_kept(terraform, server):
    project = terraform.project
    kept = terraform.printed + "".join(path.read_text() for path in project.path.glob("terraform.tfstate*"))
    for secret in ["whistle", "vandal", project.read("drift.key"), *server.key.read_text().splitlines()[1:-1]]:
        assert secret not in kept


def test_it_has_each_file_of_the_plain_module():
    linked = {path.resolve() for path in (REPOSITORY / "terraform/drift").iterdir() if path.is_symlink()}
    assert {path.name for path in set((REPOSITORY / "terraform").glob("*.tf")) - linked} == {"no_drift.tf"}


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_an_edited_file_is_drift_until_the_apply(program, project, new_sshd):
    terraform, server = Terraform(program, project), new_sshd()
    configure(terraform, server, server.port)
    terraform.run("apply")
    assert "Warning" not in plan(terraform, 0)

    (server.home / "greeting").write_text("vandal")
    said = plan(terraform, 2)
    assert REPLACED in said and "differ from site.yml: Greet on web1" in said
    terraform.run("plan", "-out=saved")
    assert (server.home / "greeting").read_text() == "vandal" and count_plays(server) == 1

    terraform.run("apply", "saved")
    assert (server.home / "greeting").read_text() == f"hello {TOKEN}" and count_plays(server) == 2
    assert "Warning" not in plan(terraform, 0)
    assert_secrets_are_kept(terraform, server)


def test_a_host_that_is_not_there_only_warns(tofu, new_sshd):
    server, port = new_sshd(), free_port()
    configure(tofu, server, port, address='"127.0.0.1"')
    assert re.search("could not check everything for drift: Greet on web1: .*refused", plan(tofu, 2))
    with listener(lambda near: relay(near, server.port), port):
        tofu.run("apply")
    assert "could not check everything" in plan(tofu, 0)
    tofu.run("destroy")
    assert count_plays(server) == 1


def test_opting_in_and_out_plays_nothing(tofu, project, new_sshd):
    server = new_sshd()
    project.write("undo.yml", "- {hosts: all, tasks: [fail: ]}")
    for source in (PLAIN, DRIFT, PLAIN):
        configure(tofu, server, server.port, source, more='destroy_playbook = "undo.yml"')
        tofu.run("apply")
        assert count_plays(server) == 1


@pytest.mark.parametrize("link", ["triggers = terraform_data.machine.id", "depends_on = [terraform_data.machine]"])
def test_no_host_is_asked_while_its_machine_is_to_be_replaced(tofu, new_sshd, link):
    server = new_sshd()
    configure(tofu, server, server.port, address='"127.0.0.1"', more=link)
    tofu.run("apply")
    said = tofu.run("plan", "-replace=terraform_data.machine")
    assert REPLACED in said and "data.external.drift will be read during apply" in said
    assert_secrets_are_kept(tofu, server)


def test_drift_is_found_from_a_bastion(tofu, new_sshd):
    server, gate = new_sshd(), new_sshd()
    configure(tofu, server, server.port, more="remote = {}", login=(
        f', bastion_host = "127.0.0.1", bastion_port = {gate.port}, bastion_private_key_file = "{gate.key}"'))
    tofu.run("apply")
    assert "Warning" not in plan(tofu, 0)
    (server.home / "greeting").write_text("vandal")
    assert "Greet on web1" in plan(tofu, 2)


def test_the_query_opens_only_with_its_key(tofu, project, new_sshd):
    server = new_sshd()
    configure(tofu, server, server.port, more='vars = { long = format("%20000s", "é😀") }')
    tofu.run("apply")
    query, = (json.dumps(resource["instances"][0]["attributes"]["query"])
              for resource in json.loads(project.read("terraform.tfstate"))["resources"] if resource["mode"] == "data")
    answer = json.loads(project.run("plan", "-", "--drift", stdin=query, status=0).stdout)
    assert answer == {"drifted": "false", "complete": "true", "changes": "", "failures": ""}
    project.write("drift.key", "short")
    answer = json.loads(project.run("plan", "-", "--drift", stdin=query, status=0).stdout)
    assert answer["complete"] == "false" and "drift.key is not the key" in answer["failures"]
    assert "32 bytes or more" in plan(tofu, 1)


def test_the_example_of_the_manual_works_as_pasted(tofu, project, new_sshd):
    page, server = (REPOSITORY / "docs/terraform.md").read_text(), new_sshd()
    first = re.search(r"```hcl\n(.*?)```", page, re.S)[1]
    lines = re.search(r"## Drift.*?```hcl\n(.*?)```", page, re.S)[1]
    project.write("main.tf", re.sub(r" *source +=.*\n", lines, first))
    project.write("site.yml", re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    tofu.set(host="127.0.0.1", port=server.port, user=server.user, key_file=server.key)
    tofu.init()
    tofu.run("apply")
    (server.home / "greeting").write_text("vandal")
    shown = re.search(r"## Drift.*?```text\n(.*?)```", page, re.S)[1]
    said = plan(tofu, 2)
    assert [part for part in shown.split("...") if " ".join(part.split()) not in said] == []
