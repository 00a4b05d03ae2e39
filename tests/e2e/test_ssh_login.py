"""Logging in to a real sshd: keys, the agent, and what each kind of failure says."""

import os
import re
import signal
import subprocess
import threading

import pytest

from support.logins import BY_SSH, attempt, keygen, login, outcomes, prepare, public
from support.manual import run_section
from support.relay import listener, relay
from support.sshd import free_port


@pytest.fixture
def agent(tmp_path_factory):
    """Call it with keys to add. It returns the environment that leads to the agent."""
    env = {"SSH_AUTH_SOCK": str(tmp_path_factory.mktemp("agent") / "s")}

    def add(*keys):
        subprocess.run(["/usr/bin/ssh-add", "-q", *keys], env=env, check=True)
        return env

    with subprocess.Popen(["ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]], stdout=subprocess.PIPE,
                          env=os.environ | {"SSH_ASKPASS_REQUIRE": "never", "SSH_ASKPASS": "false"}) as process:
        process.stdout.readline()
        yield add
        process.terminate()


def lock(project, key, passphrase):
    copy = project.write("locked", key.read_bytes(), 0o600)
    subprocess.run(["ssh-keygen", "-qp", "-a1", "-P", "", "-N", passphrase, "-f", copy], check=True,
                   capture_output=True)
    return copy


def test_every_form_of_key(project, new_sshd):
    authority = keygen(project.path / "authority")
    sshd = new_sshd(f"TrustedUserCAKeys {authority}.pub")
    rsa = keygen(project.path / "rsa", "-t", "rsa", "-b", "1024", "-m", "PEM", passphrase="open sesame")
    ecdsa = keygen(project.path / "ecdsa", "-t", "ecdsa")
    (sshd.home / "user.pub").write_text("\n".join(map(public, [sshd.key, rsa, ecdsa])) + "\n")
    signed = keygen(project.path / "signed")
    subprocess.run(["ssh-keygen", "-qs", authority, "-I", "test", "-n", sshd.user, signed], check=True)
    moved = project.write("moved", signed.read_bytes())
    windows = project.write("windows", "\ufeff" + sshd.key.read_text().strip().replace("\n", "\r\n"))
    project.write(project.home / ".ssh/id_ecdsa", ecdsa.read_bytes())

    def using(key, args="", **variables):
        return login(sshd, args, ansible_ssh_private_key_file=key, **variables)

    found = attempt(project, {
        "default": using(None),
        "windows": using(windows),
        "second": using(authority, f"-i {ecdsa}"),
        "pem": using(rsa, ansible_private_key_passphrase="open sesame"),
        "locked": using(lock(project, sshd.key, "hunter22"), ansible_private_key_passphrase="hunter22"),
        "memory": using(authority, ansible_private_key=sshd.key.read_text()),
        "certificate": using(signed),
        "named_certificate": using(moved, f"-o CertificateFile={signed}-cert.pub"),
    })
    assert set(found.values()) == {"in"}, found


def test_a_good_key_is_the_only_request(project, new_sshd):
    sshd = new_sshd("LogLevel DEBUG1")
    assert attempt(project, {"h1": login(sshd)}) == {"h1": "in"}
    assert sshd.log.count("userauth-request for user") == 1


def test_each_failure_says_which_it_was(project, sshd):
    locked = lock(project, sshd.key, "hunter22")
    with listener(lambda near: near.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n" * 99) or near.recv(1)) as web, \
            listener(lambda near: near.makefile("rb").read()) as silent:
        expected = {
            "cannot connect to 127.0.0.1 port": login(sshd, ansible_port=free_port()),
            "cannot resolve the host name 127.0.0.1": login(sshd, "-6"),
            "'-oProxyCommand=x' is not a host name": login(sshd, ansible_host="-oProxyCommand=x"),
            "timed out waiting for an SSH server": login(sshd, "-o ConnectTimeout=1", ansible_port=silent),
            "cannot start SSH with 127.0.0.1": login(sshd, ansible_port=web),
            "Permission denied (publickey); tried the key": login(
                sshd, ansible_ssh_private_key_file=keygen(project.path / "stranger")),
            "no key or password to try": login(sshd, ansible_ssh_private_key_file=None),
            "missing: No such file": login(sshd, ansible_ssh_private_key_file="missing"),
            "is not a private key": login(sshd, ansible_ssh_private_key_file="site.yml"),
            "no agent answers at /missing": login(sshd, "-o IdentityAgent=/missing", ansible_ssh_private_key_file=None),
            "site.yml cannot be read as a certificate": login(
                sshd, "-o CertificateFile=site.yml", ansible_ssh_private_key_file=keygen(project.path / "unsigned")),
            "Address family not supported": login(sshd, "-b ::1"),
            "is a public key": login(sshd, ansible_ssh_private_key_file=f"{sshd.key}.pub"),
            "needs a passphrase": login(sshd, ansible_ssh_private_key_file=locked),
            "does not open with the given passphrase": login(
                sshd, ansible_ssh_private_key_file=locked, ansible_private_key_passphrase="wrong one"),
        }
        hosts = {f"h{i}": host for i, host in enumerate(expected.values())}
        found = attempt(project, hosts | {"good": login(sshd)}, status=4)
    assert found["good"] == "in"
    for name, words in zip(hosts, expected):
        assert found[name].startswith("unreachable: ") and words in found[name]


def test_a_configured_port_that_is_too_high_is_refused(project, sshd):
    host = login(sshd, "-o ProxyCommand=false", ansible_port=None)
    found = attempt(project, {"h1": host}, env={"ANSIBLE_REMOTE_PORT": "70000"})
    assert "70000 is not a port number" in found["h1"]


def test_a_host_is_unreachable_whatever_a_task_asks_first(project, sshd):
    arguments = prepare(project, {"h1": login(sshd, ansible_port=free_port())})
    project.write_tasks(f"""
        - wait_for: port={sshd.port}
        - stat: path=~root/a
        - {{stat: "path={{{{ item }}}}", loop: [a, b, c]}}
    """, ignore_unreachable=True)
    run = project.run(*arguments, "--output", "json", status=0)
    failures = [event for event in run.events if event.get("status") == "unreachable"]
    assert len(run.results) == 3 and all(result in failures for result in run.results)
    assert sum("Connection refused" in failure["error"]["message"] for failure in failures) == 5


def test_a_passphrase_is_asked_for_once(project, sshd):
    host = login(sshd, ansible_ssh_private_key_file=lock(project, sshd.key, "hunter22"))
    with project.terminal(*prepare(project, {"h1": host, "h2": host, "h3": host})) as terminal:
        for answer in ("wrong", "hunter22"):
            terminal.expect("Passphrase for the key .*: ")
            terminal.send(answer + "\n")
        assert terminal.wait() == 0
    assert terminal.screen.count("Passphrase") == 2 and "hunter22" not in terminal.output


def test_no_passphrase_is_asked_for_a_key_that_the_server_refuses(project, sshd):
    host = login(sshd, ansible_ssh_private_key_file=keygen(project.path / "stranger", passphrase="hunter22"))
    with project.terminal(*prepare(project, {"h1": host})) as terminal:
        assert terminal.wait() == 4
    assert "Permission denied" in terminal.screen and "Passphrase" not in terminal.screen


def test_a_server_that_gives_no_session(project, new_sshd):
    full = new_sshd("MaxSessions 0")
    for said in attempt(project, {"libssh": login(full), "ssh": login(full, BY_SSH)}, status=2).values():
        assert f"127.0.0.1 port {full.port} refused to open a channel" in said and "MaxSessions" in said


def test_an_agent_that_refuses_to_sign(project, sshd, agent):
    """It would have to ask, and has no way to."""
    found = attempt(project, {"h1": login(sshd, ansible_ssh_private_key_file=None)}, env=agent("-c", sshd.key))
    assert "login refused" in found["h1"] and "the agent refused to sign" in found["h1"]


def test_the_agent(project, new_sshd, agent):
    sshd = new_sshd("MaxAuthTries 2")
    env = agent(keygen(project.path / "other1"), keygen(project.path / "other2"), sshd.key)
    found = attempt(project, {
        "locked": login(sshd, ansible_ssh_private_key_file=lock(project, sshd.key, "hunter22")),
        "public": login(sshd, "-o IdentitiesOnly=yes", ansible_ssh_private_key_file=f"{sshd.key}.pub"),
        "crowded": login(sshd, ansible_ssh_private_key_file=None),
        "only": login(sshd, "-o IdentitiesOnly=yes", ansible_ssh_private_key_file=None),
    }, env=env)
    assert found["locked"] == found["public"] == "in"
    assert "login refused" in found["crowded"] and "Too many authentication failures" in found["crowded"]
    assert "no key or password to try" in found["only"]


def test_the_agent_is_forwarded_only_on_request(project, sshd, agent):
    hosts = {"plain": login(sshd, ansible_ssh_private_key_file=None), "forwarded": login(sshd, "-o ForwardAgent=yes")}
    found = attempt(project, hosts, command="ssh-add -L && ssh-add -L || echo none", env=agent(sshd.key))
    assert found["plain"] == "none" and found["forwarded"].count(public(sshd.key)) == 2


def test_what_login_scripts_print_is_left_out(project, new_sshd):
    script = project.write("greet", "printf 'hello'; printf 'beware' >&2; eval \"$SSH_ORIGINAL_COMMAND\"\n")
    noisy, closed = new_sshd(f"ForceCommand sh {script}"), new_sshd("ForceCommand echo Please log in as admin.")
    run = project.run(*prepare(project, {"noisy": login(noisy), "closed": login(closed)}), "--output", "json")
    found = outcomes(run)
    assert found["noisy"] == "in" and "beware" not in run.output
    assert "did not start /bin/sh: Please log in as admin." in found["closed"]
    assert "may have run" not in found["closed"]


def test_variables_are_sent(project, new_sshd):
    host = login(new_sshd("AcceptEnv SENT SET"), "-o 'SendEnv=SENT REFUSED' -o 'SetEnv=SET=\"a b\"'")
    found = attempt(project, {"h1": host}, command='echo "$SENT,$SET,$REFUSED"', env={"SENT": "1", "REFUSED": "2"})
    assert found == {"h1": "1,a b,"}


def test_large_output_survives_new_keys_and_compression(project, new_sshd):
    sshd = new_sshd("RekeyLimit 100K")
    hosts = {"plain": login(sshd, "-c aes256-ctr"), "compressed": login(sshd, "-C")}
    found = attempt(project, hosts, command="head -c 400000 /dev/zero | tr '\\0' x")
    assert set(found.values()) == {"x" * 400000}


def test_a_host_that_falls_silent_is_lost(project, sshd):
    cut = project.path / "cut"
    with listener(lambda near: relay(near, sshd.port, lambda: not cut.exists())) as port:
        host = login(sshd, "-o ServerAliveInterval=1 -o ServerAliveCountMax=1", ansible_port=port,
                     prov_host_key=public(sshd.home / "host"))
        found = attempt(project, {"h1": host}, command=f"touch {cut}", status=4)
    assert "was lost: the host stopped answering keepalives" in found["h1"]


def test_a_server_that_hangs_up_on_a_crowd_is_tried_again(project, sshd):
    calls = iter([False, False, True])
    with listener(lambda near: next(calls) and relay(near, sshd.port)) as port:
        host = login(sshd, ansible_port=port, prov_host_key=public(sshd.home / "host"))
        assert attempt(project, {"h1": host}) == {"h1": "in"}


def test_a_strict_limit_on_logins_is_learnt(project, new_sshd):
    host = login(new_sshd("MaxStartups 2"))
    assert set(attempt(project, {f"h{i}": host for i in range(12)}).values()) == {"in"}


def test_an_interruption_ends_the_wait_for_a_server(project, sshd):
    called = threading.Event()
    with listener(lambda near: called.set() or near.makefile("rb").read()) as port:
        process = project.start(*prepare(project, {"h1": login(sshd, "-o ConnectTimeout=1h", ansible_port=port)}))
        assert called.wait(60)
        process.send_signal(signal.SIGINT)
        project.finish(process, status=99)


def test_the_login_goes_on_while_a_template_is_rendered(project, new_sshd):
    sshd = new_sshd()
    project.write("hosts", sshd.inventory("h1", "skipped"))
    wait = f"until grep -q Accepted {sshd.home}/log; do sleep 0.01; done; echo in"
    project.write("a.j2", f"{{{{ lookup('pipe', '{wait}') }}}}")
    project.write_tasks("- {template: {src: a.j2, dest: '{{ playbook_dir }}/a'}, when: inventory_hostname == 'h1'}")
    project.play(status=0)
    assert project.read("a") == "in"
    assert sshd.log.count("Accepted") == 1


@pytest.mark.parametrize("source, status, message", [("{{ nope }}", 2, "'nope' is undefined"), ("fine", 4, "refused")])
def test_a_broken_template_counts_before_a_failed_login(project, source, status, message):
    project.write("hosts", f"h1 ansible_host=127.0.0.1 ansible_port={free_port()}\n")
    project.write("a.j2", source)
    project.write_tasks("- template: {src: a.j2, dest: '{{ playbook_dir }}/a'}")
    assert message in project.play(status=status).output


def test_vvvv_tells_each_step_of_a_login_and_no_secret(project, sshd):
    project.write("hosts", sshd.inventory("web1"))
    prefix = f"[NOTE]: ssh 127.0.0.1 port {sshd.port}: "
    steps = run_section(project, "connections.md", "Debugging a login").stderr.replace(prefix, "").splitlines()
    expected = ["settings for 127.0.0.1", "connecting directly", "the server is SSH-2.0-OpenSSH",
                "the host key ssh-ed25519 SHA256:", f"logging in as {sshd.user}", f"trying the key {sshd.key}",
                "logged in", "opening a channel", "closing"]
    assert [step[:len(start)] for step, start in zip(steps, expected, strict=True)] == expected
    assert project.run("run", "web1", "-i", "hosts", "-m", "ping", "-vvv", status=0).stderr == ""
    for program, step in [("ssh", "connecting through its ProxyCommand"), ("/usr/bin/ssh", "running /usr/bin/ssh ")]:
        run = project.run("run", "web1", "-i", "hosts", "-m", "ping", "-vvvv",
                          "-e", f"ansible_ssh_executable={program}",
                          "--ssh-extra-args", "-o 'ProxyCommand=false hush-hush' -o SetEnv=A=hush-hush", status=4)
        assert prefix + step in run.stderr
        assert not re.search("NOTE.*(running|connecting).*hush", run.stderr) and "the attempt failed: " in run.stderr
