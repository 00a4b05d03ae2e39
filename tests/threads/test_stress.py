"""Many hosts doing at once all that shares state. `make test-threads` runs it under ThreadSanitizer."""

import pytest

from support.web import web_server

HOSTS = [f"{kind}{n}" for kind in ("local", "direct", "behind") for n in range(12)]

TASKS = """
    - setup: gather_subset=min
    - set_fact:
        piped: "{{ lookup('pipe', 'echo ' ~ inventory_hostname) }}"
        fetched: "{{ lookup('url', web ~ '/?body=' ~ inventory_hostname) }}"
        shared: "{{ lookup('password', out ~ '/password') }}"
        hashed: "{{ inventory_hostname | password_hash('md5') }}"
        sealed: "{{ ('secret-' ~ inventory_hostname) | vault('key', salt='salt') | unvault('key') }}"
    - template: src=page.j2 dest={{ out }}/{{ inventory_hostname }}
      diff: true
      notify: changed
    - file: path={{ out }}/{{ inventory_hostname }}.{{ item }} state=directory
      loop: [1, 2, 3]
    - shell: echo {{ inventory_hostname }} >>{{ out }}/delegated
      delegate_to: direct0
    - set_fact: last={{ inventory_hostname }}
      delegate_to: behind0
      delegate_facts: true
    - shell: mkdir {{ out }}/alone && rmdir {{ out }}/alone
      throttle: 1
    - command: echo {{ inventory_hostname }}
      async: 100
      poll: 1
      register: job
    - uri: url={{ web }}/?body={{ inventory_hostname }} return_content=true
      register: answer
    - block:
        - command: "false"
          retries: 1
          delay: 0
          no_log: true
      rescue:
        - include_tasks: join.yml
    - assert:
        that: "[piped, fetched, job.stdout, answer.content] | unique == [inventory_hostname]"
"""


@pytest.mark.parametrize("strategy, output", [("linear", "text"), ("free", "json")])
def test_dozens_of_hosts_share_the_engine(project, sshd, new_sshd, strategy, output):
    gate, out = new_sshd(), project.path / "out"
    out.mkdir()
    known = project.write("known", sshd.known_hosts.read_text() + gate.known_hosts.read_text())
    project.write("ssh_config", f"UserKnownHostsFile {known}\nHost gate\nHostName 127.0.0.1\n"
                                f"Port {gate.port}\nIdentityFile {gate.key}\n")
    ways = {"local": "ansible_connection=local",
            "direct": f"{sshd.variables} ansible_ssh_extra_args='-F ssh_config -o ServerAliveInterval=1'",
            "behind": f"{sshd.variables} ansible_ssh_extra_args='-F ssh_config -J gate'"}
    project.write("hosts", "".join(f"{host} {ways[host.rstrip('0123456789')]}\n" for host in HOSTS))
    project.write("page.j2", "{{ shared }} {% for h in groups.all %}{{ hostvars[h].piped | d('') }}{% endfor %}")
    project.write("join.yml", "- add_host: name=new-{{ inventory_hostname }} groups=added\n"
                              "- group_by: key=all_of_{{ inventory_hostname[:5] }}\n")
    handlers = [{"name": "changed", "shell": "echo {{ inventory_hostname }} >>{{ out }}/handled"}]
    with web_server() as web:
        project.write_tasks(TASKS, strategy=strategy, handlers=handlers, vars={"web": web.base, "out": str(out)})
        run = project.play("--output", output, "--forks", "24", status=0)
    assert {host: counts["rescued"] for host, counts in run.recap.items()} == dict.fromkeys(HOSTS, 1)
    for log in ("delegated", "handled"):
        assert sorted((out / log).read_text().split()) == sorted(HOSTS)
    assert {(out / host).read_text().split()[0] for host in HOSTS} == set((out / "password").read_text().split())
