"""More hosts than the limit on open files allows."""

import resource

import pytest

HOSTS = [f"h{n}" for n in range(30)]


@pytest.mark.parametrize("hard_limit, forks", [(32, 2), (1024, 8)])
def test_every_host_is_played_within_the_limit(project, new_sshd, hard_limit, forks):
    sshd = new_sshd()
    project.write("hosts", sshd.inventory(*HOSTS))
    project.write("source", "text")
    project.write_tasks(f"""
        - copy: {{src: source, dest: "{project.path}/{{{{ inventory_hostname }}}}"}}
        - stat: {{path: "{project.path}/{{{{ inventory_hostname }}}}", get_mime: false}}
          register: copied
          failed_when: copied.stat.size != 4
        """)
    process = project.start("play", "site.yml", "-i", "hosts", "-f", "8",
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard_limit)))
    run = project.finish(process, status=0)
    assert {host: counts["ok"] for host, counts in run.recap.items()} == dict.fromkeys(HOSTS, 2)
    assert (f"leaves room for only {forks} forks" in run.stderr) == (forks < 8)
    assert sshd.log.count("Accepted publickey") == (30 if hard_limit > 32 else 60)


def play_within(project, limit, forks):
    process = project.start("play", "site.yml", "-i", "hosts", "-f", str(forks),
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
    return project.finish(process, status=0)


def test_forks_without_hosts_take_no_room(project, new_sshd):
    sshd = new_sshd()
    project.write("hosts", sshd.inventory("one", "two"))
    project.write_tasks("- ping:\n- ping:")
    assert "leaves room" not in play_within(project, 1024, forks=500).stderr
    assert sshd.log.count("Accepted publickey") == 2


def test_a_wider_play_takes_room_from_idle_connections(project, new_sshd):
    sshd = new_sshd()
    project.write("hosts", sshd.inventory(*HOSTS[:3]))
    project.write("site.yml", """
        - {hosts: all, gather_facts: false, serial: 1, tasks: [ping: ]}
        - {hosts: all, gather_facts: false, tasks: [ping: ]}
    """)
    play_within(project, 40, forks=3)
    assert sshd.log.count("Accepted publickey") == 6
