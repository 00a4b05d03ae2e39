"""ansible.cfg and the ANSIBLE_* variables."""

import json
import re

import pytest

from support.manual import blocks, run_section


def hosts(project, *args, **options):
    return re.findall(r"--(\w+)", project.run("inventory", "--graph", *args, status=0, **options).stdout)


def test_a_flag_overrides_a_variable_which_overrides_the_file(project):
    for name in ("file", "variable", "flag", "home"):
        project.write(f"conf/{name}", f"from_{name}\n")
    project.write(project.home / ".ansible.cfg", f"[defaults]\ninventory = {project.path}/conf/home\n")
    assert hosts(project) == ["from_home"]
    project.write("conf/ansible.cfg", "\ufeff[defaults]\r\nInventory:\xa0file ; beside this file\r\n")
    project.env["ANSIBLE_CONFIG"] = "conf"
    assert hosts(project) == ["from_file"]
    project.env["ANSIBLE_INVENTORY"] = "conf/variable,conf/file"
    assert hosts(project) == ["from_variable", "from_file"]
    assert hosts(project, "-i", "conf/flag") == ["from_flag"]


def test_a_file_that_anyone_could_have_planted_is_not_read(project):
    project.write("ansible.cfg", "[defaults]\nvault_password_file = missing\n")
    project.path.chmod(0o777)
    assert "every user can write" in project.run("inventory", "-i", "hosts", "--graph", status=0).stderr


def test_what_prov_lacks_is_named_unless_it_cannot_matter(project):
    project.write("ansible.cfg", "[defaults]\npipelining = true\njinja2_extensions = x\nfroks = 3\nbecome = true\n")
    warnings = project.run("inventory", "-i", "hosts", "--graph", status=0).stderr
    assert "'jinja2_extensions'" in warnings
    assert "did you mean 'forks'" in warnings and "[privilege_escalation]" in warnings
    assert "'pipelining'" not in warnings


@pytest.mark.parametrize("text, line, cause", [
    ("forks = 3\n", 1, "outside any section"),
    ("[defaults]\nforks = 0\n", 2, "at least 1"),
    ("[defaults]\nforks = 3 # few\n", 2, "only ';' starts a comment"),
    ("[defaults]\nforks = 3\nforks = 4\n", 3, "already set on line 2"),
    ("[defaults]\ngathering = never\n", 2, "implicit,explicit,smart"),
])
def test_a_mistake_is_named_with_its_line(project, text, line, cause):
    project.write("ansible.cfg", text)
    run = project.run("inventory", "-i", "hosts", "--graph")
    assert run.status != 0 and f"ansible.cfg:{line}" in run.stderr and cause in run.stderr


def test_settings_of_the_inventory(project):
    project.write("hosts", "[a-b]\nh1 m=\"{'x': 1}\"\n[a-b:vars]\nm={'y': 2}\n")
    project.write("ansible.cfg", "[defaults]\ninventory = hosts\nhash_behaviour = merge\n"
                                 "force_valid_group_names = always\n"
                                 "[inventory]\nhost_pattern_mismatch = error\nany_unparsed_is_failed = yes\n")
    graph = project.run("inventory", "--graph", "a_b", "--vars").stdout
    assert graph.startswith("@a_b:\n  |--h1\n  |  |--{m = {'y': 2, 'x': 1}}")
    project.run("inventory", "--list", "-l", "h1,nobody", status=1)
    project.run("inventory", "--list", "-i", "hosts", "-i", "missing", status=1)


def settings(project, *args, **options):
    run = project.run("config", "--output", "json", *args, status=0, **options)
    return {row.pop("name"): row for row in json.loads(run.stdout)["settings"]}, run


def test_config_tells_each_value_and_its_origin(project):
    project.write("ansible.cfg", "[defaults]\nforks = 3\nroles_path = a:b\n[ssh_connection]\ntimeout = 7\n")
    rows, _ = settings(project, env={"ANSIBLE_FORKS": "9"})
    assert [tuple(rows[name].values()) for name in ("defaults.forks", "defaults.roles_path", "ssh_connection.timeout",
                                                    "privilege_escalation.become")] == [
        (9, "environment", None, "ANSIBLE_FORKS", "used"),
        ([f"{project.path}/a", f"{project.path}/b"], "file", 3, None, "used"),
        (7, "file", 5, None, "used"),
        (False, "default", None, None, "used")]
    assert len(rows) == len(json.loads(project.run("doc", "-j", "-t", "setting").stdout))
    assert list(settings(project, "timeout", "defaults.forks")[0]) == ["ssh_connection.timeout", "defaults.forks"]
    assert "did you mean 'forks'" in project.run("config", "froks", status=1).stderr


def test_only_what_could_change_the_outcome_is_a_warning(project):
    statuses = {
        "defaults.display_args_to_stdout = true": "no effect", "defaults.facts_modules = smart": "no effect",
        "defaults.error_on_undefined_vars = Yes": "no effect", "defaults.control_path = /tmp/%%h": "no effect",
        "defaults.gather_timeout = 30": "removed", "defaults.sudo_user = root": "removed",
        "defaults.host_key_checking = no": "used", "connection.host_key_checking = no": "unknown",
        "callback_profile_tasks.sort_order = none": "plugin", "pytest.timeout = 5": "unknown",
        "defaults.playbook_vars_root = all": "unsupported", "su_become_plugin.user = x": "unsupported",
        "defaults.become = true": "mistaken", "privilege_escalaton.become_user = x": "mistaken",
    }
    sections = {}
    for line in statuses:
        sections.setdefault(line.partition(".")[0], []).append(line.partition(".")[2] + "\n")
    project.write("ansible.cfg", "".join(f"[{name}]\n{''.join(lines)}" for name, lines in sections.items()))
    rows, run = settings(project)
    assert {line: rows[line.split()[0]]["status"] for line in statuses} == statuses
    assert re.findall(r"WARNING.*?'(\w+)'", run.stderr) == ["playbook_vars_root", "become", "user", "become_user"]


@pytest.mark.parametrize("setting, status, said", [
    ("warn", 0, "[WARNING]"), ("error", 4, "[ERROR]"), ("ignore", 0, ""),
])
def test_duplicate_dict_key(project, setting, status, said):
    project.write_tasks("- debug:\n    msg: a\n    msg: b")
    run = project.play(env={"ANSIBLE_DUPLICATE_YAML_DICT_KEY": setting}, status=status)
    assert run.stderr.partition("\n")[0] == (said and f"{said}: duplicate key 'msg': line 6 overrides line 5")


def test_config_masks_what_may_be_a_secret(project):
    project.write("ansible.cfg", """
        [defaults]
        fact_caching_connection = localhost:6379:0:hush1
        vault_encrypt_salt = hush2
        [galaxy]
        server = https://me:hush3@galaxy.invalid
        token = hush4
        [galaxy_server.own]
        token = hush5
        [callback_slack]
        webhook_url = https://hooks.invalid/hush6
        [sudo_become_plugin]
        password = hush7
        [privilege_escalation]
        become_as_pass = hush0
        """)
    env = {"ANSIBLE_BECOME_PASS": "hush8", "ANSIBLE_OWN": "hush9"}
    assert "hush" not in project.run("config", env=env, status=0).output + settings(project, env=env)[1].output
    assert project.run("config", "--show-secrets", env=env, status=0).stdout.count("hush") == 10


def test_the_manuals_commands(project):
    [example] = blocks("configuration.md", "Configuration", "ini")
    project.write("ansible.cfg", example + "[ssh_connection]\npipelining = true\n")
    project.env = {name: value for name, value in project.env.items() if not name.startswith("PROV_")}
    shown = blocks("configuration.md", "prov config", "text")[0].replace("/srv/site", str(project.path))
    run = run_section(project, "configuration.md", "prov config")
    assert run.stdout.endswith(shown) and run.stderr == ""


@pytest.mark.parametrize("options, is_shown", [
    ("-o SetEnv=TOKEN=hush", False), ("-o 'proxycommand nc -P me:hush'", False), ("-o User=hush", True)])
def test_config_masks_the_ssh_options_that_may_hold_a_password(project, options, is_shown):
    run = project.run("config", "ssh_args", env={"ANSIBLE_SSH_ARGS": options}, status=0)
    assert ("hush" in run.stdout) == is_shown
