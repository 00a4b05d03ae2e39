"""The rules of docs/validate.md, and the forms in which prov validate reports."""

import json
import re
import shlex

import pytest
import yaml

from support.project import REPOSITORY

MANUAL = (REPOSITORY / "docs/validate.md").read_text()


def findings(project, *args):
    """Each as 'level rule file:line', after checking that the exit status agrees."""
    run = project.run("validate", *(args or ("site.yml", "-i", "hosts")), "--output", "json")
    document = json.loads(run.stdout)
    has_errors = any(finding["level"] == "error" for finding in document["findings"])
    assert (run.status, document["passed"]) == ((4, False) if has_errors else (0, True)), run
    return sorted(f"{f['level']} {f['rule']} {f['file'].removeprefix(f'{project.path}/')}:{f['line']}"
                  for f in document["findings"])


def test_a_misspelt_variable_is_found_wherever_it_is_read(project):
    project.write("group_vars/all.yml", "app_version: 1\nurl: '/{{ app_verson }}'\nunused: '{{ app_versio }}'\n")
    project.write("templates/a.j2", "{% for own in [1] %}{{ own }}{{ loop.index }}{% endfor %}\n{{ app_verrsion }}\n")
    project.write("templates/b.j2", "{% if true %}{{ App_version }}{% endif %}\n")
    project.write_tasks("""
        - debug: {msg: "{{ app_verison }} {{ url }}"}
        - template: {src: a.j2, dest: a}
        - {template: {src: "{{ item }}.j2", dest: a}, loop: [b]}
        - {ping: {}, when: app_vesion == 1}
        - {debug: {msg: "{{ app_verison }}"}, when: false}
        - {debug: {msg: "{{ app_verison }}"}, ignore_errors: true}
        - {debug: {msg: "{{ app_verison }}"}, loop: "{{ [] }}"}
        - debug: {msg: "{{ inventory_hostnmae }}"}
        - debug: {msg: "{{ ansible_os_famly }}"}
        - debug: {msg: "{{ ansible_facts.distrubution }}"}
        - debug: {msg: "{{ unlike_any_other }}"}
        - debug: {msg: "{{ app_verison is string }}"}
        - debug: {msg: "{% set a = app_verison %}{{ a | default(1) }}"}
        - {debug: {msg: "{{ itme }}"}, loop: [1]}
        - debug: {msg: "{{ ansible_check_mdoe }}"}
        - {ping: {}, no_log: "{{ app_verison }}"}
        - {meta: end_host, when: true}
        - debug: {msg: "{{ app_verison }}"}
        """, gather_facts=True)
    errors = ["group_vars/all.yml:2", "templates/a.j2:2", *(f"site.yml:{line}" for line in (4, 7, 11, 12, 13, 17, 18))]
    warnings = ["templates/b.j2:1", *(f"site.yml:{line}" for line in (8, 9, 10, 14, 15, 16, 19, 21))]
    assert findings(project) == sorted([f"error undefined-variable {place}" for place in errors]
                                       + [f"warning undefined-variable {place}" for place in warnings])


def test_whatever_can_define_a_variable_counts(project):
    project.write("hosts", "h1 of_host=1\n[all:vars]\nof_group=1\n")
    project.write("inventories/live/hosts.ini", "h2 of_other_inventory=1\n")
    project.write("README.md", "Pass `-e of_readme=...`.\n")
    project.write("vars/listed.yml", "of_vars_file: 1\n")
    project.write("roles/r/vars/Debian.yml", "of_family: 1\n")
    project.write("roles/r/defaults/main.yml", "# of_comment: required\nof_default: 1\n")
    project.write("roles/r/meta/argument_specs.yml", "argument_specs: {main: {options: {of_spec: {}}}}\n")
    project.write("roles/r/tasks/main.yml", """
        - include_vars: "{{ ansible_os_family }}.yml"
        - debug: {msg: "{{ [of_family, of_default, of_comment, of_spec, of_caller, role_path] }}"}
        """)
    handlers = [{"vars": {"of_block": 1}, "block": [{"name": "h", "debug": {"msg": "{{ of_block }}"}}]}]
    project.write_tasks("""
        - {include_role: {name: r}, vars: {of_caller: 1}}
        - set_fact: {of_set_fact: 1}
        - {command: "true", register: of_register, until: of_register.rc == 0}
        - debug: {msg: "{{ [of_host, of_group, of_other_inventory, of_readme, of_vars_file, of_extra, of_prompt] }}"}
        - debug: {msg: "{{ [of_set_fact, of_register.stdout, ansible_eth0, ansible_systemd, range(2), omit] }}"}
        - {debug: {msg: "{{ of_loop }}{{ at }}"}, loop: [1], loop_control: {loop_var: of_loop, index_var: at}}
        - {debug: {msg: "{{ optional }}{{ other.a | default(1) }}"}, when: optional is defined}
        - debug: {msg: "{{ lookup('env', 'HOME', default=Undefined) }}"}
        - debug: {msg: "{{ [perhaps, of_host] | select('defined') | first }}"}
        - {debug: {var: shown_as_undefined}}
        - {debug: {msg: !unsafe "{{ as_it_is }}"}}
        """, gather_facts=True, vars_files=["listed.yml"], vars_prompt=[{"name": "of_prompt"}], handlers=handlers)
    assert findings(project, "site.yml", "-i", "hosts", "-e", "of_extra=1") == []
    assert findings(project) == ["warning undefined-variable site.yml:7"]


@pytest.mark.parametrize("args, keywords, files", [
    (["site.yml"], {}, {}),
    (["site.yml", "-i", "h1,"], {}, {}),
    (["site.yml", "-i", "../names"], {}, {"../names": "[web]\nh1\n"}),
    ([], {"vars_files": ["{{ inventory_hostname }}.yml"]}, {}),
    ([], {"roles": ["empty"]}, {"roles/empty/README": ""}),
    ([], {}, {"other.yml": "$ANSIBLE_VAULT;1.1;AES256\n00\n"}),
])
def test_only_slips_are_reported_if_some_variables_cannot_be_read(project, args, keywords, files):
    for name, text in files.items():
        project.write(name, text)
    project.write_tasks("""
        - debug: {msg: "{{ [from_elsewhere, packets, disk2, node_ip, service, rule_name] }}"}
        - debug: {msg: "{{ pakcet }}"}
        """, vars={"packet": 1, "disk1": 1, "node_id": 1}, **keywords)
    assert findings(project, *args) == ["error undefined-variable site.yml:5"]


def test_the_last_line_names_what_must_come_from_elsewhere(project):
    project.write("hosts", "h1\n")
    project.write("../real", "h1 a=1\n")
    project.write_tasks("- debug: {msg: '{{ token }}{{ region }}{{ token }}'}")
    run = project.run("validate", "site.yml", "--fail-on-warnings", status=0)
    assert run.output == "1 play checked: no errors; something else must define token, region\n"
    for inventory in "hosts", "../real":
        assert findings(project, "site.yml", "-i", inventory) == ["warning undefined-variable site.yml:4"] * 2


def test_modes(project):
    project.write_tasks("""
        - file: {path: a, mode: 755}
        - {file: {path: a, mode: 400}, when: false}
        - {file: {path: a, mode: "{{ item.mode }}"}, loop: [{mode: 2775}, {mode: "2775"}]}
        - file: {path: a, mode: rw-r--r--}
        - file: {path: a, mode: "{{ own }}"}
        - {file: {path: a, mode: "{{ item.mode | default('0644') }}"}, loop: "{{ files }}"}
        - {file: {path: a, mode: "{{ item }}"}, loop: [0755, "755", 420, 493, 0620, 0764, "u=rwX,go="]}
        - file: path=a mode=755
        - copy: {content: a, dest: a, mode: preserve}
        """, vars_files=["modes.yml"])
    project.write("modes.yml", "own: 644\nfiles: [{mode: 600}]\nother_mode: 644\n")
    assert findings(project) == [
        "error decimal-mode site.yml:4", "error decimal-mode site.yml:6", "error invalid-mode site.yml:7",
        "warning decimal-mode modes.yml:1", "warning decimal-mode modes.yml:2", "warning decimal-mode site.yml:5"]


def test_results_that_cannot_be_there(project):
    project.write("hosts", "h1\nh2\n")
    project.write("shared.j2", "{% if false %}{{ late.rc }}{{ item }}{% endif %}")
    project.write("again.yml", "- {debug: {msg: '{{ last.rc }}'}, when: item > 1}\n- {command: a, register: last}\n")
    project.write("site.yml", """
        - hosts: h1
          pre_tasks: [template: {src: shared.j2, dest: a}]
          tasks:
            - debug: {msg: "{{ late.stdout }}"}
            - {command: a, register: late, changed_when: late.rc == 2}
            - {command: a, register: own, when: own.rc == 0}
            - {command: a, register: each, loop: [1], failed_when: each.rc > 1}
            - debug: {msg: "{{ each.stdout }}{{ each.results }}"}
            - set_fact: {all: "{{ all + [1] }}"}
            - {include_tasks: again.yml, loop: [1, 2]}
            - {debug: {msg: "{{ handled.rc }}"}}
          handlers:
            - {name: a, command: "{{ late.rc }}", register: handled}
        - hosts: h2
          gather_facts: false
          tasks:
            - debug: {msg: "{{ late.rc }}"}
            - debug: {msg: "{{ hostvars.h1.late.rc }}"}
        - hosts: all
          gather_facts: false
          tasks:
            - {debug: {msg: "{{ late.rc }}"}, when: inventory_hostname == 'h1'}
        """)
    assert findings(project) == [
        "error loop-result site.yml:8", "error read-before-set site.yml:17", "error read-before-set site.yml:4",
        "error read-before-set site.yml:6", "warning read-before-set site.yml:9"]


def test_loops_facts_files_and_omit(project):
    project.write("inner.yml", "- debug: {msg: '{{ item }}'}\n")
    project.write("files/there.sh", "")
    project.write_tasks("""
        - debug: {msg: "{{ item }}"}
        - {debug: {msg: "{{ item }}"}, loop: [1], loop_control: {loop_var: other}}
        - {include_tasks: inner.yml, loop: [1]}
        - {ping: {}, with_items: names}
        - {ping: {}, with_items: plain_text}
        - debug: {msg: "{{ ansible_distribution }}"}
        - setup:
        - debug: {msg: "{{ ansible_distribution }}"}
        - {debug: {msg: "{{ port }}"}, vars: {port: "{{ port | default(80) }}"}}
        - file: {path: a, ownr: "{{ a | default(omit) }}"}
        - file: {path: a, ownr: "{{ names }}"}
        - script: absent.sh there.sh
        - script: there.sh absent.sh
        - {template: {src: "{{ item.name }}.sh", dest: a}, with_items: [{name: files/there}, {name: absent}]}
        - {ping: {}, notify: nobody}
        """, vars={"names": []})
    assert findings(project) == [
        "error invalid-argument site.yml:14", "error item-without-loop site.yml:4",
        "error item-without-loop site.yml:5", "error missing-file site.yml:15", "error missing-file site.yml:17",
        "error missing-handler site.yml:18", "warning bare-variable site.yml:7",
        "warning facts-not-gathered site.yml:9", "warning omitted-parameter site.yml:13",
        "warning recursive-variable site.yml:12"]


def test_a_file_that_may_be_absent_is_a_warning(project):
    project.write_tasks("""
        - {include_vars: absent.yml, ignore_errors: true}
        - {include_vars: absent.yml, failed_when: false}
        - {template: {src: absent.j2, dest: a}, tags: [never, debug]}
        - {block: [include_tasks: absent.yml], rescue: [ping: {}]}
        - {debug: {}, delegate_to: localhost}
        - command: make
        - copy: {src: absent, dest: a}
        """)
    assert findings(project) == ["error missing-file site.yml:10",
                                 *(f"warning missing-file site.yml:{line}" for line in (4, 5, 6, 7))]


@pytest.mark.parametrize("maker, keywords", [
    ("local_action: command make", {}),
    ("command: make", {"connection": "local"}),
    ("command: make", {"hosts": "localhost"}),
    ("fetch: {src: a, dest: built, flat: true}", {}),
    ("copy: {content: a, dest: '{{ playbook_dir }}/built'}", {}),
])
def test_a_file_that_an_earlier_task_may_make_is_a_warning(project, maker, keywords):
    project.write_tasks(f"- script: built\n- {maker}\n- copy: {{src: built, dest: a}}", **keywords)
    assert findings(project) == ["error missing-file site.yml:4", "warning missing-file site.yml:6"]


def test_module_defaults_are_read_and_vars_files_may_be_absent(project):
    project.write("vars/there.yml", "app_version: 1\n")
    project.write("site.yml", """
        - hosts: all
          vars_files: [there.yml, [first.yml, there.yml], /on/another/machine.yml]
          module_defaults: {debug: {msg: "{{ app_verison }}"}}
        - hosts: all
          vars_files: [absent.yml]
        """)
    assert findings(project) == ["warning undefined-variable site.yml:3"]


def test_play_applies_none_of_these_rules(project):
    project.write_tasks("""
        - {debug: {msg: "{{ app_verison }}{{ item }}"}, tags: a}
        - {script: absent.sh, tags: a}
        - file: {path: made, state: touch, mode: 755}
        """, vars={"app_version": 1})
    assert project.play("--skip-tags", "a", status=0).stderr == ""
    assert (project.path / "made").stat().st_mode & 0o7777 == 0o1363


def test_a_role_is_checked_without_its_caller_or_the_projects_inventory(project):
    project.write("ansible.cfg", "[defaults]\ninventory = cloud.sh\n[inventory]\nunparsed_is_failed = true\n")
    project.write("cloud.sh", "#!/bin/sh\nexit 1\n", 0o755)
    project.write("roles/base/tasks/main.yml", "- {command: a, register: probe}\n")
    project.write("roles/web/app/meta/main.yml", "dependencies: [base]\n")
    project.write("roles/web/app/defaults/main.yml", "app_version: 1\n")
    project.write("roles/web/app/tasks/main.yml", """
        - debug: {msg: "{{ [of_caller, item, probe.rc, ansible_hostname] }}"}
        - {debug: {msg: "{{ app_verison }}"}, notify: of the play}
        """)
    assert findings(project, "roles/web/app/", "roles/base") == [
        "error undefined-variable roles/web/app/tasks/main.yml:2",
        "warning missing-handler roles/web/app/tasks/main.yml:2"]
    assert "not both" in project.run("validate", "roles/base", "site.yml", status=2).stderr
    project.run("validate", "roles", "-i", "hosts", status=4)


def test_a_plays_file_gets_the_rules_with_its_own_variables(project):
    project.write_tasks("- debug: {msg: '{{ app_version }}{{ app_verison }}'}")
    project.write("plays.yml", "plays:\n  - playbook: [{file_path: site.yml}]\n    inventory_file: hosts\n"
                               "    extra_vars: {app_version: 1}\n")
    assert findings(project, "plays.yml") == ["error undefined-variable site.yml:4"]


def test_warnings_fail_on_request_and_a_missing_inventory_is_none(project):
    project.write_tasks("- ping:", hosts="web")
    assert project.run("validate", "site.yml", "--fail-on-warnings", status=0).stderr == ""
    assert "web" in project.run("validate", "site.yml", "-i", "hosts", status=0).stderr
    run = project.run("validate", "site.yml", "-i", "hosts", "--fail-on-warnings", "--output", "json", status=4)
    assert "1 warning, which --fail-on-warnings forbids" in run.stderr
    assert json.loads(run.stdout)["passed"] is False


def test_sarif(project):
    project.write("my site.yml", "- hosts: all\n  tasks:\n    - file: {path: é, mode: 755}\n")
    document = json.loads(project.run("validate", "my site.yml", "--output", "sarif", status=4).stdout)
    [run] = document["runs"]
    assert document["version"] == "2.1.0"
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["decimal-mode"]
    assert run["results"] == [{
        "ruleId": "decimal-mode", "level": "error",
        "message": {"text": "the mode 755 is a decimal number, which is 1363 in octal\nwrite it in quotes: '0755'"},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": "my%20site.yml"},
                                            "region": {"startLine": 3, "startColumn": 29}}}]}]
    [run] = json.loads(project.run("validate", "absent.yml", "--output", "sarif", status=4).stdout)["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["missing-file"]
    project.run("validate", "my site.yml", "--output", "xml", status=2)


def test_no_finding_shows_what_no_log_hides(project):
    project.write_tasks("- {command: 'login hunter2-hunter2 {{ user_nmae }}', no_log: true}", vars={"user_name": "a"})
    run = project.run("validate", "site.yml", "--output", "json", status=4)
    assert "user_nmae" in run.stderr and "hunter2" not in run.output


def test_the_manual_is_what_prov_does(project):
    def block(language):
        return re.search(rf"^```{language}\n(.*?)^```", MANUAL, re.M | re.S)[1]

    project.write("site.yml", block("yaml"))
    project.write("roles/web/tasks/main.yml", "- ping:\n")
    command, _, shown = block("console").partition("\n")
    assert project.run(*command.split()[2:], status=4).stderr == shown.replace("/srv/site", str(project.path))
    runs = [project.run(*shlex.split(line.partition(">")[0], comments=True)[1:]) for line in block("sh").splitlines()]
    assert [run.status for run in runs] == [4, 0, 4, 4, 4]
    assert json.loads(runs[3].stdout) == json.loads(block("json").replace("/srv/site", str(project.path)))
    source = (REPOSITORY / "src/report/problem_list.c").read_text()
    assert set(re.findall(r"^\| `([a-z-]+)` \|", MANUAL, re.M)) == set(re.findall(r'\] = \{ "([a-z-]+)"', source))


def test_the_pre_commit_hook_runs_as_it_is_defined(project):
    [hook] = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    project.write_tasks("- file: {path: a, mode: 755}")
    assert f"id: {hook['id']}" in MANUAL
    assert "decimal" in project.run(*hook["entry"].split()[1:], *hook["args"], status=4).stderr
