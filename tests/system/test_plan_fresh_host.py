"""A plan of a host that has none of the play's packages, accounts and units yet."""

import pytest

from support.plans import check_foresight, listed, plan_of
from support.testbed import booted

STATE = "find /etc /home /srv /var/lib/dpkg -xdev -printf '%p %m %U %T@\\n' | sort | sha1sum"


@pytest.fixture(scope="module")
def host():
    with booted("debian", packages=["nginx"]) as own:
        yield own


def test_accounts_and_units_that_earlier_tasks_make_count_as_there(project, host):
    project.write("app.service", "[Service]\nUser=app\nExecStart=/bin/sleep 999\n[Install]\nWantedBy=default.target\n")
    project.write_tasks("""
        - {name: group, group: {name: ops}}
        - {name: group again, group: {name: ops}}
        - {name: user, user: {name: app, group: ops, groups: [adm]}, register: app}
        - {name: user again, user: {name: app, group: ops, groups: [adm]}}
        - {name: shell, user: {name: app, shell: /bin/bash}}
        - {name: key, authorized_key: {user: app, key: ssh-ed25519 AAAA app}}
        - {name: directory, file: {path: /srv/app, state: directory, owner: app, group: ops}}
        - {name: owner again, file: {path: /srv/app, owner: app}}
        - {name: handed over, file: {path: /srv, owner: app}}
        - {name: at home, copy: {content: "x\\n", dest: ~app/note, owner: app}}
        - {name: by result, lineinfile: {path: "{{ app.home }}/note", line: x}}
        - {name: profile, lineinfile: {path: ~app/.profile, line: x}}
        - {name: as the user, file: {path: /srv/app/own, state: directory}, become: true, become_user: app}
        - {name: unit, copy: {src: app.service, dest: /etc/systemd/system/}, notify: restart}
        - {name: start, systemd: {name: app, state: started, enabled: true, daemon_reload: true}}
        - {name: start again, service: {name: app.service, state: started}}
    """, handlers=[{"name": "restart", "service": {"name": "app", "state": "restarted"}}])
    before = host.sh(STATE)
    first = plan_of(project, inventory=host.inventory(), status=2)
    assert host.sh(STATE) == before
    assert check_foresight(project, host.inventory()) == first
    assert listed(first, "changes") == ["group", "user", "shell", "key", "directory", "handed over", "at home", "unit",
                                        "start"]
    assert (listed(first, "handlers"), listed(first, "unknown")) == (["restart"], ["profile", "as the user"])
    assert '+    "owner": "app"' in first["changes"][5]["diff"]
    assert plan_of(project, inventory=host.inventory(), status=0)["unknown"] == []


def test_what_a_package_may_bring_is_known_after_apply(project, host):
    project.write_tasks("""
        - {name: install, apt: {name: nginx, update_cache: true}}
        - {name: install again, package: {name: [nginx, nginx-common, bash]}}
        - {name: its directory, file: {path: /etc/nginx/conf.d, state: directory}}
        - {name: site, copy: {content: "# site\\n", dest: /etc/nginx/conf.d/site.conf}, notify: reload}
        - {name: its file, lineinfile: {path: /etc/nginx/nginx.conf, line: "# ours"}}
        - {name: its link, file: {path: /etc/nginx/sites-enabled/default, state: absent}}
        - {name: our directory, file: {path: /etc/shop, state: directory}}
        - {name: not there, file: {path: /srv/old, state: absent}}
        - {name: version, command: nginx -v, check_mode: false, changed_when: false}
        - {name: running, service: {name: nginx, state: started}}
    """, handlers=[{"name": "reload", "service": {"name": "nginx", "state": "reloaded"}}], become=True)
    plan = check_foresight(project, host.inventory())
    assert (listed(plan, "changes"), listed(plan, "handlers")) == (["install", "site", "our directory"], ["reload"])
    assert listed(plan, "unknown") == ["its directory", "its file", "its link", "version", "running"]
    assert plan_of(project, inventory=host.inventory(), status=0)["unknown"] == []


@pytest.mark.parametrize("task, message", [
    ("service: {name: ngnix, state: started}", "Could not find the requested service ngnix"),
    ("user: {name: new, groups: [nosuch]}", "Group nosuch does not exist"),
])
def test_a_misspelt_name_fails_the_plan(project, host, task, message):
    project.write_tasks(f"- file: {{path: /srv/first, state: directory}}\n- {task}")
    assert message in plan_of(project, inventory=host.inventory(), status=1)["failures"][0]["message"]


def test_an_upgrade_is_known_after_apply_if_the_lists_would_be_fetched(project, host):
    project.write_tasks("""
        - {name: as listed, apt: {name: bash, state: latest}}
        - {name: latest, apt: {name: bash, state: latest, update_cache: true}}
        - {name: present, apt: {name: bash}}
        - {name: upgrade, apt: {upgrade: safe}}
    """)
    assert listed(plan_of(project, inventory=host.inventory(), status=0), "unknown") == ["latest", "upgrade"]


def test_a_users_group_goes_with_it_and_a_local_unit_is_found(project, host):
    host.sh("useradd old")
    project.write_tasks("""
        - {name: user, user: {name: old, state: absent}}
        - {name: group, group: {name: old, state: absent}}
        - {name: directory, file: {path: /usr/local/lib/systemd/system, state: directory}}
        - name: unit
          copy: {content: "[Service]\\nExecStart=/bin/sleep 999", dest: /usr/local/lib/systemd/system/own.service}
        - {name: start, systemd: {name: own, state: started, daemon_reload: true}}
    """)
    assert listed(check_foresight(project, host.inventory()), "changes") == ["user", "directory", "unit", "start"]
