"""`prov play --resume`. See docs/resume.md; tests/system/test_resume.py kills a run at every task."""

import base64
import os
import re
import shlex
import textwrap
import time

import pytest

from support.project import REPOSITORY
from support.waiting import until

STOP = "- {name: stop, shell: 'test ! -e broken-{{ inventory_hostname }}'}"
SECRET = "hunter2-swordfish"


def log(word):
    return f"shell: 'echo {word} >>log-{{{{ inventory_hostname }}}}'"


def logged(project, host="h1"):
    return project.read(f"log-{host}").split()


def use_hosts(project, *hosts):
    project.write("hosts", "".join(f"{host} ansible_connection=local\n" for host in hosts))


def fail(project, *flags, on="h1", env=None):
    """Plays until STOP fails on these hosts, and repairs them."""
    files = [project.write(f"broken-{host}", "") for host in on.split()]
    run = project.play(*flags, env=env, status=2)
    for file in files:
        file.unlink()
    return run


def edit(project, old, new, name="site.yml"):
    assert old in project.read(name)
    project.write(name, project.read(name).replace(old, new))


def stored(project):
    return b"".join(path.read_bytes() for path in (project.home / ".local/state/prov").iterdir())


def test_the_printed_command_continues_with_facts_and_results(project):
    project.write_tasks(f"""
        - {{shell: 'echo one >>log-h1; echo $$', register: pid}}
        - set_fact: {{stamp: "{{{{ now().isoformat() }}}}-{{{{ 99999999 | random }}}}", day: 2020-01-02, pair: [1.5]}}
        - copy: {{content: "{{{{ [pid.stdout, stamp, ansible_date_time.iso8601_micro] }}}}", dest: before}}
        {STOP}
        - copy: {{content: "{{{{ [pid.stdout, stamp, ansible_facts.date_time.iso8601_micro] }}}}", dest: after}}
        - assert: {{that: [day.year == 2020, "pair == [1.5]", pid is changed, ansible_env.HOME is string]}}
        """, gather_facts=True)
    last = fail(project, "-e", f"@{project.write('a b.yml', 'a: 1').name}").stderr.splitlines()[-1]
    assert last == "To continue: prov play --resume site.yml -i hosts -e '@a b.yml'"
    run = project.run(*shlex.split(last)[3:], status=0)
    assert re.findall(r"TASK \[(.*)\]", run.stdout) == ["stop", "copy", "assert"] and run.recap["h1"]["ok"] == 3
    assert project.read("before") == project.read("after") and logged(project) == ["one"]
    assert "nothing to resume" in project.play("--resume", status=0).stderr
    assert project.read("before").encode()[2:20] not in stored(project)


def test_finished_hosts_are_left_alone_and_later_batches_follow(project):
    use_hosts(project, "h1", "h2", "h3")
    project.write_tasks(f"- {log(1)}\n{STOP}\n- {log(2)}", serial=1)
    fail(project, on="h2")
    edit(project, STOP, f"- {log('new')}\n    - {{name: repaired, command: 'true'}}")
    assert list(project.play("--resume", status=0).recap) == ["h2", "h3"]
    assert [logged(project, host) for host in ("h1", "h2", "h3")] == [["1", "2"], ["1", "new", "2"], ["1", "new", "2"]]


def test_a_host_catches_up_over_several_plays_and_attempts(project):
    use_hosts(project, "h1", "h2")
    project.write("site.yml", f"""
        - hosts: all
          gather_facts: false
          tasks:
            {STOP}
            - {{{log(1)}, register: result}}
        - hosts: all
          gather_facts: false
          tasks:
            - {{shell: 'echo once >>log-all; echo shared', run_once: true, register: once}}
            - shell: test ! -e again
            - {log("{{ once.stdout }} {{ hostvars.h2.result.rc }}")}
        """)
    fail(project)
    project.write("again", "")
    project.play("--resume", status=2)
    (project.path / "again").unlink()
    project.play("--resume", status=0)
    assert logged(project) == logged(project, "h2") == ["1", "shared", "0"] and logged(project, "all") == ["once"]


def test_a_loop_repeats_only_the_items_that_failed_or_changed(project):
    project.write_tasks("""
        - shell: "test {{ item }} != typo && echo {{ item }}{{ suffix[item] | default('') }} | tee -a log-h1"
          loop: [a, typo, c, d]
          register: each
        - debug: {msg: "{{ each.results | map(attribute='stdout') | join }}"}
        """, vars={"suffix": {}})
    project.play(status=2)
    edit(project, "[a, typo,", "[a, b, b,")
    edit(project, '"suffix": {}', '"suffix": {"d": 2}')
    assert project.play("--resume", "--output", "json", status=0).messages == ["abbcd2"]
    assert logged(project) == ["a", "c", "d", "b", "b", "d2"]


def test_always_runs_again_after_the_rest_of_its_block(project):
    project.write_tasks(f"""
        - block:
            - {log(1)}
            {STOP}
            - {log(2)}
          always: [{{{log("always")}}}]
        """)
    fail(project)
    project.play("--resume", status=0)
    assert logged(project) == ["1", "always", "2", "always"]


def test_an_include_whose_file_was_missing(project):
    project.write_tasks(f"""
        - {{block: [include_tasks: never.yml], rescue: [{{{log("rescue")}}}]}}
        - include_tasks: late.yml
        """)
    project.play(status=2)
    project.write("late.yml", f"- {log('late')}")
    run = project.play("--resume", status=0)
    assert "never.yml" not in run.stdout and run.recap["h1"]["rescued"] == 0 and logged(project) == ["rescue", "late"]


def test_a_handler_that_was_owed_is_not_repeated(project):
    project.write_tasks(f"""
        - {{copy: {{content: x, dest: x}}, notify: restart}}
        - shell: test ! -e early
        - meta: flush_handlers
        {STOP}
        """, handlers=[{"name": "restart", "shell": "echo restart >>log-h1"}])
    project.write("early", "")
    project.play(status=2)
    (project.path / "early").unlink()
    fail(project)
    assert project.play("--resume", status=0).stderr == "" and logged(project) == ["restart"]


def test_an_unreachable_host_and_one_whose_error_was_cleared(project, sshd):
    project.write("hosts", sshd.inventory("h1"))
    project.write_tasks(f"""
        - {{{log(1)}, delegate_to: localhost}}
        - {{ping: , vars: {{ansible_ssh_private_key_file: "{{{{ key }}}}"}}}}
        - {{{log(2)}, delegate_to: localhost}}
        """)
    project.play("-e", "key=missing", status=4)
    project.play("--resume", "-e", f"key={sshd.key}", status=0)
    assert logged(project) == ["1", "2"]

    use_hosts(project, "h2", "h3")
    project.write("site.yml", f"""
        - hosts: all
          gather_facts: false
          tasks: [{{shell: "echo 1 >>log-h2; false", when: inventory_hostname == 'h2'}}, meta: clear_host_errors]
        - {{hosts: all, gather_facts: false, tasks: [{STOP[2:]}, {{{log(2)}}}]}}
        """)
    fail(project, on="h2")
    project.play("--resume", status=0)
    assert logged(project, "h2") == ["1", "2"]


@pytest.mark.parametrize("name, old, new, reason", [
    ("site.yml", "echo 1", "echo 9", "the tasks have changed"),
    ("site.yml", "- include_tasks", "- ping:\n    - include_tasks", "the tasks have changed"),
    ("site.yml", "- include_tasks: part.yml", "", "the tasks have changed"),
    ("site.yml", '- hosts: "all"', '- {hosts: localhost, gather_facts: false}\n- hosts: "all"', "plays have changed"),
    ("part.yml", "dest: copy", "dest: other", "the tasks have changed"),
    ("group_vars/all.yml", "word: a", "word: b", "a variable or a file"),
    ("group_vars/all.yml", "port: 80", "port: 81", "a variable or a file"),
    ("group_vars/all.yml", "wanted: false", "wanted: true", "a variable or a file"),
    ("conf.j2", "listen", "bind", "a variable or a file"),
    ("files/tree/leaf", "old", "new", "a variable or a file"),
])
def test_it_refuses_if_what_came_before_has_changed(project, name, old, new, reason):
    project.write("group_vars/all.yml", "word: a\nport: 80\nwanted: false\n")
    project.write("conf.j2", "listen {{ port }}\n")
    project.write("files/tree/leaf", "old")
    project.write("part.yml", "- template: {src: conf.j2, dest: conf}\n- copy: {src: tree, dest: copy}\n")
    project.write_tasks(f"""
        - {{{log("1{{ word }}")}, loop: [1]}}
        - {{ping: , when: wanted}}
        - include_tasks: part.yml
        {STOP}
        - {log(2)}
        """)
    fail(project)
    before = (project.path / name).stat()
    text = project.read(name)
    edit(project, old, new, name)
    os.utime(project.path / name, (time.time() + 1,) * 2)
    run = project.play("--resume", status=1)
    assert "cannot resume" in run.stderr and reason in run.stderr and logged(project) == ["1a"]
    project.write(name, text)
    os.utime(project.path / name, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.play("--resume", status=0)
    assert logged(project) == ["1a", "2"]


def test_what_differs_each_time_is_no_change(project):
    project.write("date.j2", "{{ template_run_date }}")
    project.write_tasks(f"""
        - {log("{{ now().microsecond }} {{ 99999999 | random }}")}
        - {{command: "echo {{{{ lookup('pipe', 'echo looked >>log-all; echo $$') }}}}"}}
        - template: {{src: date.j2, dest: date}}
        - {{set_fact: {{sum: "{{{{ sum | default(0) + item }}}}"}}, loop: [1, 2]}}
        - {{command: "echo {{{{ last.stdout | default('') }}}}x", loop: [1, 2], register: last}}
        - {{command: "echo {{{{ ansible_host }}}}", delegate_to: localhost}}
        {STOP}
        """)
    fail(project)
    assert project.play("--resume", status=0).recap["h1"]["ok"] == 1 and logged(project, "all") == ["looked"]


def test_the_fact_cache_does_not_disturb_it(project):
    project.env |= {"ANSIBLE_GATHERING": "smart", "ANSIBLE_CACHE_PLUGIN": "jsonfile",
                    "ANSIBLE_CACHE_PLUGIN_CONNECTION": "cache"}
    project.write_tasks(f"{STOP}\n- {log('{{ ansible_system }}')}", gather_facts=True)
    fail(project)
    project.play("--resume", status=0)
    assert logged(project) == ["Linux"]


@pytest.mark.parametrize("task, use", [
    ("command: cat secret, register: got, no_log: true", "got.stdout"),
    ("command: cat secret, register: got, no_log: true, loop: [1]", "got.results[0].stdout"),
    ("set_fact: {got: 'x{{ vaulted }}'}", "got | default('none')"),
    ("set_fact: {got: {list: [1, '{{ vaulted }}']}}", "got | to_json"),
    ("set_fact: {got: '{{ lookup(\"file\", \"secret\") }}'}, no_log: true", "hostvars.h1.got"),
    ("set_fact: {ansible_become_password: '{{ lookup(\"file\", \"secret\") }}'}", "ansible_become_password"),
    ("setup: {gather_subset: '!all'}", "ansible_env.TOKEN"),
])
def test_a_secret_is_withheld_and_its_task_is_named(project, task, use):
    project.env |= {"TOKEN": SECRET, "ANSIBLE_VAULT_PASSWORD_FILE": str(project.write("password", "vault-password"))}
    project.write("secret", SECRET)
    project.write("group_vars/all.yml", f"vaulted: {SECRET}\n")
    project.run("vault", "encrypt", "group_vars/all.yml", status=0)
    project.write_tasks(f"""
        - {{name: Fetch it, {task}}}
        {STOP}
        - {log("goes-on")}
        - {{copy: {{content: "{{{{ {use} }}}}", dest: used}}, ignore_errors: true}}
        - {log("end")}
        """)
    fail(project)
    assert SECRET.encode() not in stored(project)
    run = project.play("--resume", status=1)
    assert "give --start-at-task 'Fetch it'" in run.stderr
    assert logged(project) == ["goes-on"] and not (project.path / "used").exists()
    project.play("--start-at-task", "Fetch it", status=0)
    assert SECRET in project.read("used") and SECRET.encode() not in stored(project)


def test_what_is_likely_a_secret_is_withheld_but_not_masked(project):
    key = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}\n-----END OPENSSH PRIVATE KEY-----\n"
    project.write("key", key)
    project.write_tasks(f"""
        - set_fact:
            made: "x{{{{ lookup('password', 'made') }}}}"
            given: "x{{{{ DB_PASSWORD }}}}"
            hash: "{{{{ 'a' | password_hash('sha512', 'saltsalt') }}}}"
            api_token: {SECRET}
            plain: harmless
        - {{slurp: src=key, register: slurped}}
        - {{command: cat key, register: printed}}
        - {{command: echo {SECRET}, register: join_token}}
        - debug: msg={{{{ made }}}},{{{{ given }}}}
        {STOP}
        - debug: var=made
        """)
    run = fail(project, "-e", "DB_PASSWORD=from-the-flag")
    made = project.read("made").strip()
    assert f"x{made},xfrom-the-flag" in run.stdout
    texts = [made, "from-the-flag", "$6$saltsalt", SECRET, base64.b64encode(key.encode()).decode(), "harmless"]
    assert [text for text in texts if text.encode() in stored(project)] == ["harmless"]
    assert "--start-at-task set_fact" in project.play("--resume", "-e", "DB_PASSWORD=from-the-flag", status=1).stderr


def test_a_copy_of_a_hidden_result_or_of_a_password_is_withheld(project):
    project.write("group_vars/all.yml", "db_password: from-the-inventory\n")
    project.write_tasks(f"""
        - {{command: echo {SECRET}, no_log: true, register: hidden}}
        - set_fact: {{copy: "x{{{{ hidden.stdout }}}}", dsn: "db://u:{{{{ db_password }}}}@h", plain: harmless}}
        {STOP}
        """)
    fail(project)
    assert [text for text in [SECRET, "from-the-inventory", "harmless"] if text.encode() in stored(project)] == [
        "harmless"]


def test_how_a_hidden_task_ended_is_kept(project):
    project.write_tasks(f"""
        - {{command: echo hidden, register: got, no_log: true}}
        - {{name: "{{{{ got.stdout }}}}", ping: }}
        {STOP}
        - assert: {{that: got is changed and got.rc == 0}}
        """)
    fail(project)
    project.play("--resume", status=0)


def test_a_result_that_turns_out_to_be_a_password_is_taken_out(project):
    project.write("secret", SECRET)
    project.write_tasks("""
        - {command: cat secret, register: got}
        - {get_url: {url: "file://{{ playbook_dir }}/secret", dest: copy, url_password: "{{ got.stdout }}"}}
        - {copy: {content: x, dest: reached}}
        - wait_for: {path: never}
        """)
    process = project.start("play", "site.yml", "-i", "hosts")
    until((project.path / "reached").exists)
    assert "is still going on" in project.play("--resume", status=1).stderr
    process.kill()
    project.finish(process)
    assert SECRET.encode() not in stored(project)


def test_the_printed_command_shows_no_secret(project):
    project.write_tasks(STOP)
    run = fail(project, "-en=1", "-e", f"dsn={SECRET} n=1", f'--extra-vars={{"a": "{SECRET}"}}',
               "--ssh-common-args", f"-o SetEnv=A={SECRET}", env={"ANSIBLE_LOG_PATH": "run.log"})
    assert run.stderr.endswith(" -i hosts -e... -e ... --extra-vars=... --ssh-common-args ...\n")
    assert "To continue" in project.read("run.log") and SECRET not in project.read("run.log")
    assert fail(project, "--output", "json").stderr == ""


def test_it_needs_the_same_command(project):
    project.write_tasks(STOP)
    assert "no run of this command is recorded" in project.play("--resume", status=1).stderr
    fail(project)
    assert "no run of this command is recorded" in project.play("--resume", "--limit", "h1", status=1).stderr
    assert "does not go with" in project.play("--resume", "--check", status=2).stderr


def test_half_an_entry_is_passed_over(project):
    project.write_tasks(f"- {log(1)}\n{STOP}\n- {log(2)}")
    fail(project)
    journal = project.home / ".local/state/prov/1.journal"
    journal.write_bytes(journal.read_bytes() + b'\x02\x00\x01')
    fail(project, "--resume")
    project.play("--resume", status=0)
    assert logged(project) == ["1", "2"]


def test_a_journal_that_was_cut_short_is_refused(project):
    project.write_tasks(f"- {log(1)}\n{STOP}")
    fail(project)
    os.truncate(project.home / ".local/state/prov/1.journal", 40)
    assert "not recorded to its end" in project.play("--resume", status=1).stderr and logged(project) == ["1"]


def test_it_needs_each_extra_variable_again(project):
    project.write_tasks(f"{STOP}\n- {log('{{ version }}')}", vars={"version": "default"})
    fail(project, "-e", "version=1")
    assert "had the extra variable 'version'" in project.play("--resume", status=1).stderr
    project.play("--resume", "-e", "version=2", status=0)
    assert logged(project) == ["2"]


def test_a_host_that_was_changed_must_keep_its_address(project):
    use_hosts(project, "h1", "h2")
    project.write_tasks(f"{STOP}\n- {log(1)}")
    fail(project)
    edit(project, "h2 ", "h2 ansible_port=2222 ", "hosts")
    assert "address or port has changed since h2" in project.play("--resume", status=1).stderr
    edit(project, "h2 ansible_port=2222 ", "h2 ", "hosts")
    edit(project, "h1 ", "h1 ansible_port=2222 ", "hosts")
    project.play("--resume", status=0)
    assert logged(project) == logged(project, "h2") == ["1"]


def test_on_a_bastion(project, bastion):
    place = project.home.parent
    project.write("conf.j2", "{{ template_path }}")
    project.write_tasks(f"""
        - {{shell: "echo 1 >>{place}/log; echo {{{{ playbook_dir }}}} >/dev/null; echo 2", register: first}}
        - template: {{src: conf.j2, dest: {place}/conf}}
        - copy: {{src: conf.j2, dest: {place}/copy}}
        - command: test -e {place}/repaired
        - shell: "echo {{{{ first.stdout }}}} >>{place}/log"
        """)
    assert project.play(*bastion, status=2).stderr.count("To continue: prov play --resume") == 1
    (place / "repaired").touch()
    project.play("--resume", *bastion, status=0)
    assert project.read("../log") == "1\n2\n"


def test_the_steps_of_a_plays_file(project):
    project.write_tasks(f"- {log(2)}\n{STOP}\n- {log(3)}")
    project.write("plays.yml", """
        plays:
          - {module: {module: shell, args: {cmd: echo 1 >>log-h1}}, inventory_file: hosts}
          - {playbook: {file_path: site.yml}, inventory_file: hosts}
        """)
    broken = project.write("broken-h1", "")
    project.run("play", "plays.yml", status=2)
    broken.unlink()
    project.run("play", "plays.yml", "--resume", status=0)
    assert logged(project) == ["1", "2", "3"]


def test_a_secret_that_is_a_word_of_other_names_loses_no_fact_and_no_handler(project):
    project.env["ANSIBLE_VAULT_PASSWORD_FILE"] = str(project.write("password", "vault-password"))
    project.write("group_vars/all.yml", "user: ansible\ndatabase: postgres\n")
    project.run("vault", "encrypt", "group_vars/all.yml", status=0)
    project.write_tasks(f"""
        - {{copy: {{content: "{{{{ user }}}}{{{{ database }}}}", dest: x}}, notify: restart postgres}}
        {STOP}
        """, gather_facts=True, handlers=[{"name": "restart postgres", "shell": "echo {{ ansible_system }} >>log-h1"}])
    for flags in ["--resume"], []:
        fail(project)
        assert b"postgres" not in stored(project)
        project.play(*flags, status=0)
        (project.path / "x").unlink()
    assert logged(project) == ["Linux", "Linux"]


def test_facts_are_usable_beside_a_withheld_one(project):
    project.write_tasks(f"""
        - set_fact: {{pkg_mgr: from-facts, cacheable: true}}
        {STOP}
        - assert:
            that: ["'system' in ansible_facts", ansible_facts.get('none') is none, ansible_facts is mapping,
                   hostvars.h1.ansible_facts.env.HOME == ansible_env.HOME, ansible_env.UNSET is undefined]
        - {{package: {{name: x}}, check_mode: true}}
        """, gather_facts=True)
    fail(project)
    assert "from-facts" in project.play("--resume", status=2).stdout


def test_what_is_too_large_is_withheld(project):
    project.write_tasks(f"""
        - {{name: big, shell: "head -c 3000000 /dev/zero | tr '\\\\0' x", register: got}}
        {STOP}
        - {log("{{ got.rc }}")}
        - debug: {{msg: "{{{{ got.stdout | length }}}}"}}
        """)
    fail(project)
    assert "--start-at-task big" in project.play("--resume", status=1).stderr and logged(project) == ["0"]


def test_the_manuals_commands(project):
    manual = (REPOSITORY / "docs/resume.md").read_text()
    use_hosts(project, "web1")
    project.write_tasks("""
        - name: Configure nginx
          copy: {content: x, dest: x}
          notify: restart nginx
        - {name: Migrate, command: test ! -e broken-web1}
        """, handlers=[{"name": "restart nginx", "command": "true"}])
    commands = re.findall(r"^prov ((?:play|history)[^#\n]*)", manual, re.M)
    assert len(commands) == 6
    for command in commands:
        (project.path / "x").unlink(missing_ok=True)
        fail(project, on="web1")
        run = project.run(*command.split(), status=0)
        if "--check" in command:
            assert f"    {run.stderr.removeprefix('[WARNING]: ')}" in manual
        if command.split() == ["history", "last"]:
            shown = run.stdout.partition("\n\n")[2].replace(str(project.path), "/srv/site")
            assert textwrap.indent(shown, "    ") in manual
