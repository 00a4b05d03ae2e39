"""Many hosts writing the run record at once, and reading it back."""

import pytest

HOSTS = [f"h{n}" for n in range(16)]
HANDLER = {"name": "restart", "shell": "echo {{ inventory_hostname }} >>restarts", "when": "copied is changed"}


@pytest.mark.parametrize("strategy, again", [("linear", []), ("free", []), ("free", ["--resume"])])
def test_each_host_gets_its_handler_once(project, strategy, again):
    project.write("hosts", "".join(f"{host} ansible_connection=local\n" for host in HOSTS))
    project.write_tasks("""
        - set_fact: made={{ lookup('password', '/dev/null') }}
        - {copy: "content=x dest={{ inventory_hostname }}", register: copied, notify: restart}
        - {shell: "test {{ item }} = 1 -o -e repaired && echo {{ item }} >>{{ inventory_hostname }}.log", loop: [1, 2]}
        """, strategy=strategy, handlers=[HANDLER])
    project.play("--forks", "16", status=2)
    project.write("repaired", "")
    project.play("--forks", "16", *again, status=0)
    assert sorted(project.read("restarts").split()) == sorted(HOSTS)
    assert {project.read(f"{host}.log") for host in HOSTS} == {"1\n2\n" if again else "1\n1\n2\n"}
