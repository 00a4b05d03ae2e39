"""prov play --slice. test_report.py has the merging."""

import hashlib
import re

import pytest

from support.project import PROV


def share(name, count):
    return int(hashlib.sha256(name.encode()).hexdigest()[:8], 16) % count


def listed(project, *args, **options):
    return re.findall(r"^      (\S+)$", project.play("--list-hosts", *args, status=0, **options).stdout, re.M)


def both(project, *args, **options):
    return [project.play("--slice", f"{index}/2", *args, **options) for index in range(2)]


@pytest.fixture(autouse=True)
def four_hosts(project):
    project.write("hosts", "[web]\nh[1:4] ansible_connection=local\n")
    project.write_tasks("- debug: msg=hello")


def test_the_hash_is_pinned(project):
    names = "web1,web2,db.example.test,10.0.0.7,é,h1,h2,h3,h4,localhost"
    assert [listed(project, "--slice", f"{index}/2", inventory=names) for index in range(2)] == [
        ["web1", "web2", "é", "h2", "h4"], ["db.example.test", "10.0.0.7", "h1", "h3", "localhost"]]
    assert listed(project, "--slice", "24050/100000", inventory=names) == ["web1"]


def test_shares_are_even_and_ignore_order_and_other_hosts(project):
    project.write("hosts", "web[001:999]\n")
    shares = [listed(project, "--slice", f"{index}/4") for index in range(4)]
    assert sorted(sum(shares, [])) == [f"web{number:03}" for number in range(1, 1000)]
    assert all(215 < len(hosts) < 285 for hosts in shares)
    project.write("hosts", "other\n" + "\n".join(f"web{number:03}" for number in range(300, 0, -1)))
    assert listed(project, "--slice", "4/4", "--limit", "web0*") == [h for h in shares[0] if h < "web100"][::-1]


@pytest.mark.parametrize("value", ["", "3", "3/2", "0/0", "-1/2", "+1/2", "1/2/3", "a/b", "/2", "1/100001",
                                   "$(JOB_COMPLETION_INDEX)/4", "99999999999999999999/2"])
def test_a_bad_value(project, value):
    run = project.play(f"--slice={value}", status=2)
    assert "--slice needs I/N" in run.stderr and f"'{value}'" in run.stderr and not run.stdout


def test_the_flag_that_allows_needs_a_slice(project):
    assert "--allow-per-slice needs --slice" in project.play("--allow-per-slice", status=2).stderr


def test_an_empty_slice_succeeds_and_says_so(project):
    run = project.play("--slice", f"{1 - share('h1', 2)}/2", "--limit", "h1", "--strict", "--check", status=0)
    assert "is empty: it has none of 1 host\n" in run.stdout and run.recap == {}
    project.write_tasks("- debug:", hosts="nobody")
    assert "--strict forbids" in project.play("--slice", "0/2", "--strict", status=1).stderr


def test_the_whole_inventory_stays_visible(project):
    project.write("hosts", "[web]\nh[1:4] ansible_connection=local port=80\n")
    project.write_tasks("""
        - group_by: key=linux
        - assert:
            that:
              - groups.web == ['h1', 'h2', 'h3', 'h4'] and hostvars | length == 4 and 'web' in groups
              - groups.web | map('extract', hostvars, 'port') | sum == 320
              - hostvars[item].ansible_host | default('none') == 'none' and hostvars[item].weight is undefined
          loop: "{{ groups.web }}"
          delegate_to: "{{ item }}"
        """)
    assert [len(run.recap) > 0 for run in both(project, status=0)] == [True, True]


def test_a_play_on_a_group_that_only_another_slice_made(project):
    project.write("site.yml", """
        - {hosts: h1, gather_facts: false, tasks: [group_by: key=chosen]}
        - {hosts: chosen, gather_facts: false, tasks: [debug: ]}
        """)
    recaps = [run.recap for run in both(project, "--strict", status=0)]
    assert recaps[share("h1", 2)]["h1"]["ok"] == 2 and recaps[1 - share("h1", 2)] == {}


@pytest.mark.parametrize("pattern", ["localhost", "127.0.0.1"])
def test_one_slice_plays_localhost(project, pattern):
    project.write_tasks("- debug:", hosts=pattern)
    assert [bool(run.recap) for run in both(project, status=0)] == [index == share("localhost", 2) for index in (0, 1)]


def test_others_would_not_wait_for_localhost(project):
    plays = "- {hosts: '%s', gather_facts: false, tasks: [{debug: , tags: build}]}\n- {hosts: web, tasks: [debug: ]}\n"
    for pattern in "localhost", '{{ "localhost" }}':
        project.write("site.yml", plays % pattern)
        for run in both(project, status=4):
            assert "refuses a play on localhost before" in run.stderr and "site.yml:1:" in run.stderr
            assert "Gathering" not in run.stdout
    project.write("site.yml", plays % "localhost")
    project.play("--slice", "0/2", "--limit", "web", "--syntax-check", status=0)
    project.play("--slice", "0/2", "--skip-tags", "build", "--syntax-check", status=0)


REFUSED = [
    ("serial", "- debug:", {"serial": 2}, 5),
    ("serial", "- debug:", {"serial": ["10%", "100%"]}, 5),
    ("serial", "- debug:", {"serial": "{{ 1 + 1 }}"}, 5),
    ("max_fail_percentage", "- debug:", {"max_fail_percentage": 0}, 5),
    ("any_errors_fatal", "- debug:", {"any_errors_fatal": "yes"}, 5),
    ("run_once", "- block: [debug: ]\n  run_once: true\n  when: false", {}, 5),
    ("run_once", "- debug:", {"handlers": [{"name": "h", "debug": None, "run_once": True}]}, 5),
    ("throttle", "- debug:\n  throttle: 1", {}, 5),
    ("delegate_facts", "- setup:\n  delegate_to: h1\n  delegate_facts: true", {}, 6),
    ("meta: end_play", "- meta: end_play", {}, 4),
    ("meta: clear_facts", "- meta: clear_facts\n  when: x", {}, 4),
    ("pause", "- ansible.builtin.pause: prompt=Sure?", {}, 4),
    ("add_host", "- add_host: name=new", {}, 4),
    ("ansible_play_hosts", "- debug:\n  when: inventory_hostname == ansible_play_hosts[0]", {}, 5),
]


@pytest.mark.parametrize("what, tasks, keywords, line", REFUSED)
def test_refused_before_any_task(project, what, tasks, keywords, line):
    project.write_tasks(tasks, **keywords)
    run = project.play("--slice", "0/2", status=4)
    assert f"--slice refuses {what}:" in run.stderr and f"site.yml:{line}:" in run.stderr and not run.stdout
    assert run.stderr.count("[ERROR]") == 1 and "--allow-per-slice" in run.stderr
    checked = project.run("validate", "site.yml", "-i", "hosts", "-e", "x=1", "--slice", "0/2", status=4)
    assert checked.stderr == run.stderr


def test_refused_from_settings(project):
    run = project.play("--slice", "0/2", env={"ANSIBLE_ANY_ERRORS_FATAL": "1"}, status=4)
    assert "any_errors_fatal (env: ANSIBLE_ANY_ERRORS_FATAL)" in run.stderr
    assert "refuses --start-at-task" in project.play("--slice", "0/2", "--start-at-task", "debug", status=4).stderr
    project.write("ansible.cfg", "[defaults]\nany_errors_fatal = true\n")
    assert "ansible.cfg:2" in project.play("--slice", "0/2", status=4).stderr
    project.write_tasks("- debug:", any_errors_fatal=False)
    project.play("--slice", "0/2", status=0)


def test_what_changes_nothing_is_not_refused(project):
    project.write("once.yml", "- {debug: , run_once: true, tags: always}\n")
    project.write_tasks("""
        - {debug: , run_once: false, throttle: 0}
        - {debug: , run_once: true, tags: once}
        - {include_tasks: once.yml, tags: once}
        - meta: flush_handlers
        - meta: end_host
        - {pause: seconds=5, when: false}
        """, serial="100%", max_fail_percentage=100)
    project.play("--slice", "0/2", "--skip-tags", "once", status=0)
    project.play("--slice", "1/1", status=0)


def test_a_play_without_hosts_is_not_refused(project):
    project.write("site.yml", """
        - {hosts: h1, gather_facts: false, serial: 1, tasks: [{debug: , run_once: true}]}
        - {hosts: absent, any_errors_fatal: true}
        - {hosts: web, gather_facts: false, tasks: [debug: ]}
        """)
    assert sum(len(run.recap) for run in both(project, "--limit", "!h1", status=0)) == 3
    assert "any_errors_fatal" not in project.play("--slice", "0/2", status=4).stderr
    assert "any_errors_fatal" in project.run("validate", "site.yml", "--slice", "0/2", status=4).stderr


def test_nothing_is_refused_within_a_play_on_localhost(project):
    project.write_tasks("- {debug: var=ansible_play_hosts, run_once: true}", hosts="localhost", any_errors_fatal=True)
    assert '"localhost"' in both(project, status=0)[share("localhost", 2)].stdout


@pytest.mark.parametrize("key", ["role_db", "role_{{ 'db' }}"])
def test_a_group_that_only_another_slice_fills(project, key):
    project.write_tasks(f"""
        - {{group_by: {{key: "{key}"}}, when: inventory_hostname == 'h1'}}
        - debug: msg={{{{ groups.other | default('unrelated') }}}}
        - debug: msg={{{{ groups.role_db | default([]) }}}}
        """)
    for run in both(project, status=4):
        assert "refuses groups.role_db" in run.stderr and "unrelated" in run.stdout


@pytest.mark.parametrize("what, task", [
    ("run_once", "{debug: , run_once: '{{ inventory_hostname is defined and nothing.failed is false }}'}"),
    ("throttle", "include_tasks: \"{{ 'later' }}.yml\""),
    ("ansible_play_batch", "{debug: {msg: '{{ peers }}'}, vars: {peers: '{{ ansible_play_batch }}'}}"),
    ("groups.linux", "debug: var=groups.linux"),
    ("hostvars['OTHER'].nothing", "debug: msg={{ hostvars.OTHER.nothing | default('') }}"),
    ("hostvars['OTHER'].ansible_hostname", "debug: msg={{ hostvars.OTHER.ansible_hostname | default('') }}"),
    ("hostvars['OTHER'].ansible_facts", "debug: msg={{ ['OTHER'] | map('extract', hostvars, 'ansible_facts') }}"),
])
def test_refused_when_reached(project, what, task):
    other = next(name for name in ("h1", "h2", "h3", "h4") if share(name, 2) == 1)
    project.write("later.yml", "- {debug: , throttle: 1}\n")
    project.write_tasks(f"""
        - {{group_by: key=linux, register: nothing}}
        - {task.replace("OTHER", other)}
        - debug: msg=too-far
        """, ignore_errors=True)
    run = project.play("--slice", "0/2", status=4)
    assert f"--slice refuses {what.replace('OTHER', other)}:" in run.stderr and "too-far" not in run.stdout
    assert ("later.yml:1:" if what == "throttle" else "site.yml:5:") in run.stderr
    assert "too-far" in project.play("--slice", "0/2", "--allow-per-slice", status=0).stdout


def test_a_result_from_a_play_that_this_slice_had_no_host_in(project):
    project.write("hosts", "h[1:4] ansible_connection=local role=replica\n")
    project.write("site.yml", """
        - {hosts: h1, gather_facts: false, tasks: [set_fact: role=primary]}
        - {hosts: all, gather_facts: false, tasks: [debug: var=hostvars.h1.role]}
        """)
    project.write("plays.yml", "plays: [{playbook: {file_path: site.yml}, inventory_file: hosts}]\n")
    assert "primary" in project.play("--slice", f"{share('h1', 2)}/2", status=0).stdout
    for name in "site.yml", "plays.yml":
        run = project.run("play", name, "-i", "hosts", "--slice", f"{1 - share('h1', 2)}/2", status=4)
        assert "refuses hostvars['h1'].role" in run.stderr


def test_allowed_per_slice(project):
    project.write("site.yml", """
        - {hosts: localhost, gather_facts: false, tasks: [{add_host: "name={{ item }} groups=new", loop: [a, b, c, d]}]}
        - {hosts: new, gather_facts: false, tasks: [debug: ]}
        - {hosts: web, gather_facts: false, serial: 9, tasks: [{debug: msg=once, run_once: true}]}
        """)
    runs = both(project, "--allow-per-slice", status=0)
    assert [run.stdout.count('"once"') for run in runs] == [1, 1]
    assert set("abcd") < set(runs[share("localhost", 2)].recap)


def test_a_plays_file(project):
    project.write("plays.yml", """
        plays:
          - {playbook: {file_path: site.yml}, inventory_file: hosts}
          - {module: {module: ping}, inventory_file: hosts, limit: h1}
        """)
    logs = "".join(project.run("play", "plays.yml", f"--slice={index}/3", "--output=json", status=0).stdout
                   for index in range(3))
    recap = project.run("report", stdin=logs, status=0).recap
    assert {host: counts["ok"] for host, counts in recap.items()} == {"h1": 2, "h2": 1, "h3": 1, "h4": 1}
    project.write_tasks("- debug:", serial=1)
    for command in "play", "validate":
        assert "--slice refuses serial" in project.run(command, "plays.yml", "--slice", "0/3", status=4).stderr


def test_remote_mode(project, sshd):
    project.write(project.home / ".ssh/config", f"""
        Host gate
            HostName 127.0.0.1
            Port {sshd.port}
            IdentityFile {sshd.key}
            UserKnownHostsFile {sshd.known_hosts}
        """)
    remote = ["--remote", "gate", "--remote-prov", PROV, "--remote-dir", project.home.parent / "far"]
    far = project.play("--slice", "0/2", "--output", "json", *remote, status=0)
    near = project.play("--slice", "1/2", "--output", "json", status=0)
    assert set(far.recap) == {name for name in ("h1", "h2", "h3", "h4") if share(name, 2) == 0}
    assert len(project.run("report", stdin=far.stdout + near.stdout, status=0).recap) == 4
