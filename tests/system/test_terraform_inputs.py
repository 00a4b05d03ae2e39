"""What becomes of the Terraform module's inputs and of its state, with real terraform and tofu."""

import json
import shutil
from pathlib import Path

import pytest
from support.project import PROV, REPOSITORY
from support.terraform import Terraform

# The module as it was when its state had no `format`.
FORMAT_1 = Path(__file__).parent / "terraform-format-1"
LOCAL = 'inventory = { web = { hosts = ["inline"], vars = { ansible_connection = "local" } } }'


@pytest.fixture(params=["terraform", "tofu"])
def terraform(request, project):
    for name, word in (("site.yml", "up"), ("undo.yml", "down")):
        project.write(name, f"""
            - hosts: all
              gather_facts: false
              tasks:
                - shell: echo {word} {{{{ inventory_hostname }}}} {{{{ word | default('-') }}}} >>{project.path}/log
        """)
    return Terraform(request.param, project)


def configure(terraform, inputs):
    terraform.project.write("main.tf", f"""
        # Its output is unknown until the apply.
        resource "terraform_data" "late" {{ input = "late" }}

        module "configure" {{
          source           = "./modules/prov"
          playbook         = "site.yml"
          destroy_playbook = "undo.yml"
          {inputs}
        }}
    """)
    if not (terraform.project.path / ".terraform").exists():
        terraform.init()


def take_log(project):
    lines = sorted(project.read("log").splitlines())
    (project.path / "log").unlink()
    return lines


def test_inline_hosts_join_an_inventory_directory(terraform, project):
    project.write("inventory/hosts", "filed ansible_connection=local\n")
    project.write("inventory/group_vars/web.yml", "word: woven\n")
    configure(terraform, LOCAL + '\nplay = { inventory_file = "inventory" }')
    terraform.run("apply")
    assert take_log(project) == ["up filed -", "up inline woven"]
    project.write("inventory/group_vars/web.yml", "word: spun\n")
    terraform.run("apply")
    terraform.run("destroy")
    assert take_log(project) == ["down filed -", "down inline spun", "up filed -", "up inline spun"]


def test_what_is_ignored_does_not_play_again(terraform, project):
    ignored, watched = ["files/out/a", "inventory/host_vars/a.yml"], ["files/b", "inventory/host_vars/b.yml"]
    for path in ignored + watched:
        project.write(path, "n: 1\n")
    project.write("inventory/hosts", "filed ansible_connection=local\n")
    configure(terraform, 'play = { inventory_file = "inventory" }\nignore = ["files/out/**", "**/a*"]')
    terraform.run("apply")
    for path in ignored:
        project.write(path, "n: 2\n")
    assert "No changes." in terraform.run("plan")
    for path in watched:
        project.write(path, "n: 2\n")
        assert "must be replaced" in terraform.run("plan")
        project.write(path, "n: 1\n")


def test_the_apply_may_write_the_inventory_file(terraform, project):
    configure(terraform, 'play = { inventory_file = "made" }\ntriggers = terraform_data.file.id')
    project.write("file.tf", """
        resource "terraform_data" "file" {
          provisioner "local-exec" { command = "echo new ansible_connection=local >made" }
        }
    """)
    terraform.run("apply")
    assert take_log(project) == ["up new -"] and "No changes." in terraform.run("apply")


def test_play_is_merged_with_the_other_inputs(terraform, project):
    for place, role in (("near", "one"), ("far", "two")):
        project.write(f"{place}/{role}/tasks/main.yml", f"- shell: echo {role} {{{{ [a, b, c, d] | join }}}} >>log")
    project.write_tasks("- {fail: , tags: [wanted, skipped]}\n- fail:",
                        roles=[{"role": role, "tags": "wanted"} for role in ("one", "two")])
    project.write("undo.yml", "- {hosts: all, tasks: [{shell: echo down >>log}, {fail: , tags: kept}]}")
    configure(terraform, f"""
        roles_path = ["near"]
        vars       = {{ a = "a" }}
        secrets    = {{ b = "b" }}
        play = {{
          {LOCAL}
          extra_vars       = {{ c = "c" }}
          secret_vars      = {{ d = "d" }}
          playbook         = [{{ tags = ["wanted"], skip_tags = ["skipped"], roles_path = ["far"] }}]
          destroy_playbook = {{ skip_tags = ["kept"] }}
        }}""")
    terraform.run("apply")
    assert take_log(project) == ["one abcd", "two abcd"]
    project.write("far/two/tasks/main.yml", "- shell: echo edited >>log")
    terraform.run("apply")
    terraform.run("destroy")
    assert take_log(project) == ["down", "edited", "one abcd"]


CLASHES = {
    f"{LOCAL}\nplay = {{ {LOCAL} }}": "either inventory or play.inventory",
    LOCAL + '\nplay = { groups = ["db"] }': "do not add to an inventory",
    'connection = { host = "127.0.0.1" }\nplay = { inventory_file = "hosts" }': "does not add to an inventory",
    'connection = { host = "127.0.0.1" }\nplay = { hosts = ["a", "b"] }': "can hold only one name",
    'play = { groups = ["db"] }': "play.groups needs",
    'connection = { host = "127.0.0.1", bastion_host = "127.0.0.1" }\nremote = {}': "remote.run_on must be",
    'play = { playbook = { file_path = "undo.yml" } }': "Give no file_path",
    'vars = { twice = 1 }\nsecrets = { twice = 2 }': "play.secret_vars: twice.",
}


def test_inputs_that_cannot_all_count_are_refused(terraform, project):
    project.write("main.tf", "".join(
        f'module "m{number}" {{\nsource = "./modules/prov"\nplaybook = "site.yml"\n{inputs}\n}}\n'
        for number, inputs in enumerate(CLASHES)))
    terraform.init()
    said = " ".join(terraform.run("plan", status=1).split())
    assert said.count("Error:") == len(CLASHES)
    assert [words for words in CLASHES.values() if words not in said] == []


def test_two_thousand_hosts_apply_and_destroy(terraform, project):
    for name in ("site.yml", "undo.yml"):
        project.write(name, project.read(name).replace("hosts: all", "hosts: web[-1]").replace(
            "inventory_hostname", "groups.web | length"))
    configure(terraform, """inventory = { web = { hosts = { for pair in setproduct(range(40), range(50)) :
        "web-${pair[0]}-${pair[1]}" => { ansible_connection = "local", word = "é😀", id = sha256(jsonencode(pair)) }
    } } }""")
    terraform.run("apply")
    terraform.run("destroy")
    assert take_log(project) == ["down 2000 é😀", "up 2000 é😀"]


def test_inputs_too_large_are_not_stored(terraform, project):
    configure(terraform, LOCAL + '\nvars = { word = "small" }')
    terraform.run("apply")
    project.write("large", "x" * 1000001)
    configure(terraform, LOCAL + '\nvars = { word = "${terraform_data.late.output}${file("large")}" }')
    assert "The inputs pass 1 MB" in terraform.run("apply", "-replace=terraform_data.late", status=1)
    terraform.run("destroy")
    assert take_log(project) == ["down inline small", "up inline small"]


def test_sensitive_values_in_the_inventory_are_masked(terraform, project):
    for name in ("site.yml", "undo.yml"):
        project.write(name, project.read(name) + "    - debug: {msg: '<{{ [word, pair.a, pins, deep, open] }}>'}\n")
    configure(terraform, """inventory = { all = { children = { web = {
        vars  = { ansible_connection = "local", open = "in the open", pair = sensitive({ a = "brass whistle" }) }
        hosts = { web1 = {
          word = sensitive("tin-whistle-${terraform_data.late.output}")
          pins = [1, sensitive(20481632), sensitive("zq9")]
          deep = [[[[[[[[sensitive("bone whistle")]]]]]]]]
        } }
    } } } }""")
    terraform.run("apply")
    terraform.run("destroy")
    assert take_log(project) == ["down web1 tin-whistle-late", "up web1 tin-whistle-late"]
    assert [secret for secret in ("whistle", "20481632", "zq9") if secret in terraform.printed] == []
    assert terraform.printed.count("]]]]]]]], 'in the open']>") == 2


def store_format_1(terraform, inputs):
    """Applies the earlier module with a prov that does nothing, and puts today's in the place of both."""
    project = terraform.project
    module, program = project.path / "modules/prov", project.home / "bin/prov"
    shutil.rmtree(module)
    shutil.copytree(FORMAT_1, module)
    program.unlink()
    program.symlink_to(shutil.which("true"))
    configure(terraform, inputs)
    terraform.start("apply").communicate()
    assert '"sealed"' in project.read("terraform.tfstate")
    shutil.copytree(REPOSITORY / "terraform", module, symlinks=True, dirs_exist_ok=True)
    program.unlink()
    program.symlink_to(PROV)


def test_earlier_state_plays_nothing_again_and_destroys(terraform, project):
    store_format_1(terraform, LOCAL + '\nvars = { word = sensitive("kept") }')
    assert "terraform_data.play must be replaced" not in terraform.run("plan")
    terraform.run("destroy")
    assert take_log(project) == ["down inline kept"]


def test_earlier_state_is_undone_only_on_the_hosts_that_it_played(terraform, project):
    project.write("filed", "filed ansible_connection=local\n")
    store_format_1(terraform, LOCAL + """
        play = { inventory_file = "filed" }
        vars = { long = format("%140000s", terraform_data.late.output) }""")
    terraform.run("destroy")
    assert take_log(project) == ["down filed -"]


def test_earlier_state_is_undone_from_the_bastion(terraform, project, new_sshd):
    server, gate = new_sshd(), new_sshd()
    project.write("undo.yml", "- {hosts: 'localhost:all', gather_facts: false, tasks: [shell: echo down >>~/undone]}")
    store_format_1(terraform, "remote = {}\nconnection = " + json.dumps({
        "host": "127.0.0.1", "port": server.port, "user": server.user, "private_key_file": str(server.key),
        "bastion_host": "127.0.0.1", "bastion_port": gate.port, "bastion_private_key_file": str(gate.key)})
        + '\nplay = { hosts = ["web1"] }')
    terraform.run("destroy")
    assert [(each.home / "undone").read_text() for each in (server, gate)] == ["down\n", "down\n"]


def test_earlier_state_plays_nothing_again_when_drift_is_looked_for(terraform, project):
    project.write_tasks("- ping:")
    store_format_1(terraform, LOCAL)
    project.write("main.tf", project.read("main.tf").replace('prov"', 'prov/drift"\ndrift_key_file = "undo.yml"'))
    terraform.init()
    assert "terraform_data.play must be replaced" not in terraform.run("plan")
