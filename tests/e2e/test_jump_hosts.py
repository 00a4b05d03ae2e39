"""Jump hosts and proxy commands, between servers on loopback. tests/system has hosts that need them."""

import dataclasses
import random
import socket

from support.logins import attempt, keygen, login, prepare, public
from support.relay import listener, relay
from support.sshd import free_port


def configure(project, **servers):
    """Give each server a name in ~/.ssh/config."""
    project.write(project.home / ".ssh/config", "".join(
        f"Host {name}\n HostName 127.0.0.1\n Port {sshd.port}\n IdentityFile {sshd.key}\n"
        f" UserKnownHostsFile {sshd.known_hosts}\n" for name, sshd in servers.items()))


def test_every_spelling_shares_one_login(project, sshd, new_sshd):
    gate, inner = new_sshd("LogLevel DEBUG1"), new_sshd()
    configure(project, gate=gate, inner=inner)
    spellings = [
        "-J gate", "-o ProxyJump=ssh://gate", "-J gate,inner", "-o ProxyCommand='ssh -W %h:%p -q gate'",
        f"-o ProxyCommand='ssh {gate.user}@127.0.0.1 -p{gate.port} -i {gate.key} -NW [%h]:%p "
        f"-o UserKnownHostsFile={gate.known_hosts}'",
    ]
    hosts = {f"h{i}": login(sshd, spelling) for i, spelling in enumerate(spellings)}
    assert set(attempt(project, hosts).values()) == {"in"}
    assert gate.log.count("Accepted publickey") == inner.log.count("Accepted publickey") == 1
    assert gate.log.count("ctype direct-tcpip") == len(hosts)


def test_a_large_file_crosses_a_jump_both_ways(project, sshd):
    payload = random.Random(1).randbytes(6 << 20)
    project.write("payload", payload)
    configure(project, gate=sshd)
    arguments = prepare(project, {"h1": login(sshd, "-J gate")})
    project.write_tasks(f"""
        - copy: src=payload dest={project.path}/there
        - fetch: src={project.path}/there dest=back flat=true
    """)
    project.run(*arguments, status=0)
    assert (project.path / "back").read_bytes() == payload


def test_the_flag_lends_the_runs_key_and_known_hosts(project, sshd, new_sshd):
    gate = new_sshd(f"AuthorizedKeysFile {sshd.key}.pub")
    known = project.write("known", sshd.known_hosts.read_text() + gate.known_hosts.read_text())
    hosts = {"h1": login(sshd, f"-o UserKnownHostsFile={known}")}
    assert attempt(project, hosts, "--jump", f"{gate.user}@127.0.0.1:{gate.port}") == {"h1": "in"}
    assert gate.log.count("Accepted publickey") == 1


def test_a_failure_says_where_it_was(project, sshd, new_sshd):
    gate, shut, moved = new_sshd(), new_sshd("AllowTcpForwarding no"), new_sshd()
    moved.known_hosts.write_text(f"[127.0.0.1]:{moved.port} {public(keygen(project.path / 'old'))}\n")
    configure(project, gate=gate, shut=shut, moved=moved)
    project.write("loop", "ProxyJump 127.0.0.1:1\n")
    expected = {
        "from the jump host gate: Connection refused": login(sshd, "-J gate", ansible_port=free_port()),
        "jump host 127.0.0.1: cannot connect": login(sshd, f"-J 127.0.0.1:{free_port()}"),
        "jump host gate: login refused for nobody": login(sshd, "-J nobody@gate"),
        "the jump host shut forbids forwarding": login(sshd, "-J shut"),
        f"jump host moved: the host key of [127.0.0.1]:{moved.port} has changed": login(
            sshd, "-J moved -o StrictHostKeyChecking=no"),
        f"[127.0.0.1]:{sshd.port} is unknown": login(sshd, "-J gate -o UserKnownHostsFile=/dev/null"),
        "'gate:x' is not a jump host": login(sshd, "-J gate:x"),
        "more than 8 jump hosts": login(sshd, "-F loop"),
        "ProxyCommand said: no route today": login(sshd, "-o ProxyCommand='echo no route today >&2'"),
        "is not safe in a shell command": login(sshd, "-o ProxyCommand='echo %r'", ansible_user="$(touch ran)"),
    }
    hosts = {f"h{i}": host for i, host in enumerate(expected.values())}
    found = attempt(project, hosts)
    for name, words in zip(hosts, expected):
        assert words in found[name]
    assert "Accepted" not in moved.log and not (project.path / "ran").exists()


def test_any_other_command_is_run(project, sshd):
    command = f"echo %n >>started; exec /usr/sbin/sshd -i -f {sshd.home}/config -E /dev/null"
    hosts = {f"h{i}": login(sshd, f"-o ProxyCommand='{command}'") for i in range(2)}
    assert set(attempt(project, hosts).values()) == {"in"}
    assert project.read("started") == "127.0.0.1\n" * 2


def test_a_lost_jump_host_is_logged_in_to_again(project, sshd, new_sshd):
    gate, cut = new_sshd(), project.path / "cut"

    def serve(near):
        def passes():
            if cut.exists():
                cut.unlink()
                near.shutdown(socket.SHUT_RDWR)
            return True
        relay(near, gate.port, passes)

    project.write_tasks(f"""
        - {{shell: touch {cut}, ignore_unreachable: true, register: first}}
        - assert: {{that: "first.unreachable and 'was lost' in first.msg"}}
        - command: "true"
    """)
    with listener(serve) as port:
        configure(project, gate=dataclasses.replace(gate, port=port))
        gate.known_hosts.write_text(f"* {public(gate.home / 'host')}")
        project.write("hosts", f"h1 {sshd.variables} ansible_ssh_extra_args='-J gate'\n")
        project.play(status=0)
    assert gate.log.count("Accepted publickey") == 2


def test_waiting_outlasts_a_missing_server_and_a_missing_key(project, new_sshd):
    sshd = new_sshd(f"AuthorizedKeysFile {project.path}/authorized")
    port = free_port()
    host = login(sshd, ansible_port=port, prov_host_key=public(sshd.home / "host"))
    process = project.start(*prepare(project, {"h1": host}), "--wait", "100")
    assert b"waiting up to 100 s for a login: cannot connect" in process.stderr.readline()
    with listener(lambda near: relay(near, sshd.port), port):
        assert b"login refused" in process.stderr.readline()
        project.write("authorized", public(sshd.key))
        project.finish(process, status=0)


def test_waiting_ends_and_does_not_wait_for_a_host_key(project, sshd):
    hosts = {"dead": login(sshd, ansible_port=free_port()), "unknown": login(sshd, "-o UserKnownHostsFile=/dev/null")}
    found = attempt(project, hosts, "--wait", "1", status=4)
    assert "gave up after 1 s: cannot connect" in found["dead"]
    assert "is unknown" in found["unknown"] and "gave up" not in found["unknown"]
