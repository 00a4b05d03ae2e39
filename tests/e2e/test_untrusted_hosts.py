"""What a host says stays data: it runs nothing on the controller, steers no login or terminal, and picks no file."""

import json
import re

import pytest

from support.mock_hosts import CONTROL

ESCAPES = "a\x1b[2J\x1b]0;title\x07\x9b2J\u202e\u200f\u2066\u2028\x08\x7f\rok: [forged]\nok: [forged]\n\x1b[8m"


def own_module(project, result: dict) -> None:
    """library/say answers with `result`, as any module would on a host that someone else controls."""
    answer = project.write("answer.json", json.dumps(result))
    project.write("library/say", f"#!/bin/sh\ncat {answer}\n")


# Each gives the host's text back, which `text` holds.
ROUTES = [
    "text", "said.stdout", "said.stdout_lines[0]", "ansible_local.f.v", "ansible_facts.ansible_local.f.v",
    "from_module", "ansible_facts.from_module", "ansible_local.ini.s.v", "ansible_local.f.keys() | list | last",
    "stored", "indirect", "hostvars.h1.text", "hostvars.h1.loaded", "hostvars.added.given",
    "vars.text", "lookup('vars', 'text')", "loaded", "looped.results[0].item", "paired", "spread",
    "slurped.content | b64decode", "found.files[0].path | basename",
    "text | to_json | from_json", "text | to_yaml | from_yaml", "text | b64encode | b64decode", "text | string | trim",
    "[text] | join", "'%s' % text", "'{}'.format(text)", "'%s' | format(text)", "'x' | regex_replace('x', text)",
    "'x' | replace('x', text)", "{'k': text} | combine({}) | dict2items | map(attribute='value') | first",
    "'h1' | extract(hostvars, 'text')", "none | default(text, true)", "true | ternary(text, 0)", "text[:1] ~ text[1:]",
    "{'k': text} | json_query('k')", "lookup('template', 'text.j2')", "lookup('file', 'fetched')",
    "lookup('template', 'text.lua.tpl')", "lookup('template', 'given.j2', template_vars={'given': text})",
    "lookup('items', [text])", "lookup('nested', [text], [1])[0]", "lookup('dict', {'k': text}).value",
    "lookup('flattened', [[text]])", "lookup('vars', 'none_such', default=text)", "lookup('env', 'NONE', default=text)",
    "lookup('file', 'rendered')", "rescued",
]


@pytest.mark.parametrize("text", ["{{ lookup('pipe', 'touch ran') }}", "{% set v = lookup('pipe', 'touch ran') %}"])
def test_templates_from_a_host_stay_text(project, sshd, text):
    far = project.write("far/text", text).parent
    project.write(f"far/names/{text}", "")
    project.write("far/f.fact", json.dumps({"v": text, text: 1}))
    project.write("far/ini.fact", f"[s]\nv={text}\n")
    own_module(project, {"ansible_facts": {"from_module": text}})
    project.write("text.j2", "{% macro m(v) %}{{ v }}{% endmacro %}{% set v %}{{ m(text) }}{% endset %}{{ v }}")
    project.write("given.j2", "{{ given }}")
    project.write("text.lua.tpl", "<%= text %>")
    project.write("loaded.yml", "loaded: '{{ text }}'")
    project.write("included.yml", "- assert: {that: item == text and passed == text}")
    project.write("hosts", sshd.inventory("h1"))
    checks = "".join(f"""
        - set_fact: {{got: {json.dumps("{{ " + route + " }}")}}}
        - assert: {{that: got == text, fail_msg: {json.dumps(route)}}}""" for route in ROUTES)
    project.write_tasks(f"""
        - setup: fact_path={far} gather_subset=min
        - say:
        - {{command: cat {far}/text, register: said}}
        - {{slurp: src={far}/text, register: slurped}}
        - {{find: paths={far}/names, register: found}}
        - fetch: src={far}/text dest=fetched flat=true
        - set_fact: {{text: "{{{{ said.stdout }}}}"}}
        - set_fact: {{stored: "{{{{ text }}}}", cacheable: true}}
        - set_fact: paired={{{{ text }}}}
        - set_fact:
          args: "{{{{ {{'spread': text}} }}}}"
        - template: src=text.j2 dest={project.path}/rendered
        - include_vars: loaded.yml
        - add_host: name=added given={{{{ text }}}}
        - group_by: key={{{{ text }}}}
        - {{debug: "msg={{{{ item }}}}", loop: "{{{{ said.stdout_lines }}}}", register: looped, name: "{{{{ text }}}}"}}
        - {{debug: var=item, with_items: "{{{{ text }}}}", loop_control: {{label: "{{{{ item }}}}"}}}}
        - {{include_tasks: included.yml, loop: ["{{{{ text }}}}"], vars: {{passed: "{{{{ item }}}}"}}}}
        - debug: var=hostvars
        - {{command: printenv V, environment: {{V: "{{{{ text }}}}"}}, register: v, failed_when: v.stdout != text}}
        - block: [fail: "msg={{{{ text }}}}"]
          rescue: [set_fact: {{rescued: "{{{{ ansible_failed_result.msg }}}}"}}]{checks}
    """, vars={"indirect": "{{ text }}"})
    project.play(status=0)
    assert not (project.path / "ran").exists()


@pytest.mark.parametrize("text", ["lookup('pipe', 'touch ran') == ''", "{{ lookup('pipe', 'touch ran') == '' }}"])
def test_text_from_a_host_is_no_expression(project, text):
    own_module(project, {"ansible_facts": {"text": text, "texts": [text], "pairs": f'msg="{text}"'}})
    project.write_tasks("""
        - say:
        - {debug: , when: "{{ text }}"}
        - {debug: , when: "true and {{ text }}"}
        - {debug: , when: "{{ indirect }}"}
        - {debug: , when: "{{ item }}", loop: "{{ texts }}"}
        - {debug: , failed_when: "{{ text | trim }}"}
        - {debug: , until: "{{ text }}", retries: 1, delay: 0}
        - debug: var={{ text }}
        - assert: {that: "{{ texts }}"}
        - assert: "{{ {'that': text} }}"
        - debug: "{{ {'var': text} }}"
        - debug: "{{ pairs }}"
    """, ignore_errors=True, vars={"indirect": "{{ text }}"})
    run = project.play("--output", "json", status=0)
    assert [result["status"] for result in run.results[1:]] == ["failed"] * 11
    assert not (project.path / "ran").exists()


def test_a_host_cannot_have_a_vault_decrypted(project):
    project.write("password", "the password")
    vault = project.run("vault", "encrypt_string", "top-secret", "-n", "k", "--vault-password-file", "password").stdout
    own_module(project, {"ansible_facts": {"text": vault}})
    project.write_tasks("""
        - say:
        - copy: content={{ (text | from_yaml).k }} dest=leaked
    """)
    run = project.play("--vault-password-file", "password", status=2)
    assert "!vault is read only in the project's" in run.stdout
    assert not (project.path / "leaked").exists()


def test_facts_do_not_steer_prov(project, sshd):
    ran = f"touch {project.path}/ran"
    facts = {f"ansible_{name}": value for name, value in {
        "connection": "local", "host": "127.0.0.1", "ssh_host": "127.0.0.1", "port": 1, "user": "none-such",
        "ssh_common_args": f"-o 'ProxyCommand={ran}'", "ssh_args": f"-o 'ProxyCommand={ran}'", "become": True,
        "become_exe": ran, "become_user": "none-such", "sudo_flags": "-x", "private_key_file": "/none", "password": "x",
        "sh_interpreter": f"{ran};", "shell_executable": "/none", "host_key_checking": False, "package_use": "debug",
        "facts": {},
    }.items()} | {"prov_host_key": "x", "inventory_hostname": "../x", "group_names": ["admins"], "inventory_dir": "/x"}
    own_module(project, {"ansible_facts": facts | {"playbook_dir": "/x", "hostvars": {}, "groups": {}}})
    project.write("hosts", sshd.inventory("h1"))
    project.write_tasks("""
        - {say: , loop: [1, 2]}
        - meta: reset_connection
        - say:
        - shell: test -n "$SSH_CONNECTION"
        - assert:
            that: [inventory_hostname == 'h1', "'admins' not in group_names", inventory_dir == playbook_dir,
                   "'h1' in hostvars", "groups.all == ['h1']"]
    """)
    run = project.play(status=0)
    assert set(re.findall(r"h1 sent the fact (\w+), which may not be a variable", run.stderr)) == set(facts)
    assert not (project.path / "ran").exists()


def test_a_fact_may_name_a_role_but_not_the_running_one(project):
    own_module(project, {"ansible_facts": {"role_name": "deployer", "role_path": "/service/"}})
    project.write("roles/web/tasks/main.yml", "- assert: {that: [role_name == 'web', role_path is search('/web$')]}")
    project.write_tasks("""
        - say:
        - assert: {that: [role_name == 'deployer', role_path == '/service/']}
        - include_role: name=web
    """)
    assert "may not be a variable" not in project.play(status=0).stderr


def test_a_host_cannot_choose_the_module_behind_package(project):
    own_module(project, {"ansible_facts": {"pkg_mgr": "add_host"}})
    project.write_tasks("""
        - say:
        - package: name=curl
    """)
    assert 'Could not find a matching action for the "add_host"' in project.play(status=2).stdout


def test_a_group_named_by_a_host_loads_no_other_file(project):
    names = ["../fetched", "all/../../fetched", str(project.path / "fetched")]
    own_module(project, {"ansible_facts": {"names": names}})
    project.write("group_vars/all/main.yml", "own: 1")
    project.write("fetched.yml", "planted: 1")
    project.write_tasks("""
        - say:
        - {group_by: "key={{ item }}", loop: "{{ names }}"}
        - assert: {that: [own == 1, group_names | length >= 3, planted is undefined]}
    """)
    project.play(status=0)


def test_keys_of_a_result_command_nothing(project):
    own_module(project, {
        "changed": True, "add_host": {"host_name": "added", "groups": ["g"], "host_vars": {}}, "add_group": "g",
        "parent_groups": ["all"], "notify": ["handler"], "_ansible_notify": ["handler"], "_ansible_no_log": False,
        "ansible_stats": {"data": {"n": 1}}, "include": "none.yml", "results": 7, "ansible_loop_var": 7, "warnings": 7,
        "deprecations": [7], "diff": [7, {"before": 7}], "invocation": 7, "cmd": {}, "ansible_facts": 7,
    })
    project.write_tasks("""
        - say:
        - {say: , loop: [1], failed_when: true, ignore_errors: true}
        - assert: {that: "groups == {'all': ['h1'], 'ungrouped': ['h1']}"}
    """, handlers=[{"name": "handler", "fail": None}])
    run = project.play("--diff", "-vvv", env={"ANSIBLE_SHOW_CUSTOM_STATS": "1"}, status=0)
    assert "CUSTOM STATS" not in run.stdout


@pytest.fixture
def escaping(project):
    """A play that shows the host's text in every place where prov prints."""
    own_module(project, {
        "changed": True, "msg": ESCAPES, "warnings": [ESCAPES], "deprecations": [{"msg": ESCAPES}], ESCAPES: ESCAPES,
        "ansible_facts": {"text": ESCAPES, f"ansible_ssh_{ESCAPES}": 1}, "cmd": [ESCAPES], "stderr": ESCAPES,
        "diff": [{"prepared": ESCAPES}, {"before": ESCAPES, "after": "", "before_header": ESCAPES}],
    })
    project.write("raw", ESCAPES.encode() + b"\x9b\xff\0")
    project.write("empty.yml", "[]")
    project.write_tasks("""
        - say:
        - {say: , failed_when: true}
        - {shell: cat raw; cat raw >&2; false, name: "{{ text }}", retries: 1, delay: 0, register: r, until: false}
        - {debug: "msg={{ item }}", loop: ["{{ text }}"]}
        - {fail: "msg={{ item }}", loop: ["{{ text }}"]}
        - {include_tasks: empty.yml, loop: ["{{ text }}"]}
        - debug: msg={{ {}[text] }}
        - copy: content={{ text }} dest={{ playbook_dir }}/{{ text }}
        - slurp: src=/{{ text }}
        - set_stats: {data: {key: "{{ text }}"}}
        - group_by: key={{ text }}
        - add_host: {name: "{{ text }}", ansible_connection: local}
        - {ping: , delegate_to: "{{ groups.all[-1] }}", connection: local}
    """, ignore_errors=True)
    return ["--diff", "--stream", "--profile"]


@pytest.mark.parametrize("options", [[], ["-vvvv"], ["--output", "json"]], ids=["text", "verbose", "json"])
def test_escapes_are_spelled_out(project, escaping, options):
    run = project.play(*escaping, *options, env={"ANSIBLE_SHOW_CUSTOM_STATS": "1"}, status=0)
    assert not CONTROL.search(run.output)
    assert "\\u001b[2J" in run.stdout and "\nok: [forged]" not in run.output
    assert run.recap["h1"]["ignored"] >= 5


def test_escapes_do_not_reach_a_terminal(project, escaping):
    project.write("site.yml", project.read("site.yml") + """
- hosts: h1
  gather_facts: false
  tasks:
    - pause: prompt={{ text }}question
    - shell: printf 'live\\033[2J\\233\\n'; until [ -e seen ]; do sleep 0.05; done
      name: "{{ text }}"
""")
    with project.terminal("play", "site.yml", "-i", "hosts", *escaping, env={"NO_COLOR": "1"}) as terminal:
        terminal.expect("question: ")
        terminal.send("\n")
        terminal.expect(r"\r\x1b\[K\d+s \[h1\] a")
        project.write("seen", "")
        assert terminal.wait() == 0
        assert not CONTROL.search(terminal.output.replace("\r\x1b[K", "").replace("\r\n", "\n"))


@pytest.mark.parametrize("host, arguments", [
    ("h1", "src=../../{far}/file dest=out/in"),
    ("h1", "src=/../../{far}/file dest=out/in"),
    ("h1", "src=~/file dest=out/in"),
    ("h1", "src=$HOME/file dest=out/in"),
    ("..", "src={far}/file dest=out/in"),
    ("h1/../..", "src={far}/file dest=out/in"),
])
def test_fetch_stays_in_its_destination(project, host, arguments):
    far = project.write("far/file", "from the host").parent
    project.write("hosts.yml", json.dumps({"all": {"hosts": {host: {"ansible_connection": "local"}}}}))
    source = arguments.format(far=far).replace("src=../../", "src=" + "../" * 20)
    project.write_tasks(f"- fetch: {source}", environment={"HOME": f"/../..{far}"})
    before = set(project.path.rglob("*"))
    assert "Detected directory traversal" in project.play(inventory="hosts.yml", status=2).stdout
    assert set(project.path.rglob("*")) == before


def test_fetch_neither_makes_nor_writes_through_a_link(project):
    kept = project.write("kept", "mine")
    far = project.write("far/file", "from the host", 0o4755).parent
    (far / "link").symlink_to("file")
    (project.path / "out").mkdir()
    (project.path / "out/file").symlink_to(kept)
    project.write_tasks(f"""
        - fetch: src={far}/../far/{{{{ item }}}} dest=out/ flat=true
          loop: [file, link]
    """)
    project.play(status=0)
    assert kept.read_text() == "mine"
    assert [(path.lstat().st_mode, path.read_text()) for path in (project.path / "out").iterdir()] == \
        [(0o100644, "from the host")] * 2


@pytest.mark.parametrize("name", ["../../up", "/etc/passwd", "a/../../up"])
def test_find_refuses_a_name_outside_its_folder(project, name):
    project.write("far/file", "")
    project.write("bin/stat", f'#!/bin/sh\n/usr/bin/stat "$@" | sed "s,\\./file,./{name},"\n', 0o755)
    project.write_tasks("- find: paths=far")
    run = project.play(env={"PATH": f"{project.path}/bin:{project.env['PATH']}"}, status=2)
    assert "cannot understand what the host says about far" in run.stdout


def test_synchronize_does_not_pull(project):
    project.write_tasks("- synchronize: mode=pull src=/etc/hostname dest=out")
    assert "does not support mode: pull" in project.play(status=2).output
    assert not (project.path / "out").exists()
