"""Which host keys are trusted, and that nothing is sent to a host before that is decided."""

import hmac
import re
import subprocess
from base64 import b64encode
from pathlib import Path

from support.logins import attempt, fingerprint, keygen, login, outcomes, prepare, public

ACCEPT_NEW = "-o StrictHostKeyChecking=accept-new"


def knowing(project, sshd, name, text, args="", **variables):
    """A host whose only known_hosts file has this text."""
    return login(sshd, f"{args} -o UserKnownHostsFile={project.write(name, text)}", **variables)


def test_refusals_come_before_any_credential(project, new_sshd):
    sshd = new_sshd("LogLevel DEBUG1")
    name, key, other = f"[127.0.0.1]:{sshd.port}", sshd.home / "host", keygen(project.path / "other")
    changed, revoked = f"# old\n{name} {public(other)}\n", f"{name} {public(key)}\n@revoked * {public(key)}\n"
    found = attempt(project, {
        "unknown": knowing(project, sshd, "empty", ""),
        "excluded": knowing(project, sshd, "excluded", f"*,!*127.0.0.1* {public(key)}\n"),
        "authority": knowing(project, sshd, "authority", f"@cert-authority * {public(key)}\n"),
        "changed": knowing(project, sshd, "changed", changed),
        "changed_not_new": knowing(project, sshd, "changed", changed, ACCEPT_NEW),
        "revoked": knowing(project, sshd, "revoked", revoked),
        "revoked_unchecked": knowing(project, sshd, "revoked", revoked, "-o StrictHostKeyChecking=no"),
        "revoked_pinned": knowing(project, sshd, "revoked", revoked, prov_host_key=public(key)),
        "pinned": login(sshd, "-o StrictHostKeyChecking=no", prov_host_key=public(other)),
        "pinned_fingerprint": login(sshd, prov_host_key=fingerprint(other)),
        "garbled": login(sshd, prov_host_key="ssh-ed25519 AAAA"),
    }, status=4)
    for words in ("is unknown", fingerprint(key), "accept-new", "prov_host_key", "host_key_checking"):
        assert words in found["unknown"] and words in found["excluded"]
    assert "no valid certificate from the @cert-authority" in found["authority"]
    for host in ("changed", "changed_not_new"):
        assert "has changed" in found[host] and "changed:2" in found[host] and "ssh-keygen -f" in found[host]
    for host in ("revoked", "revoked_unchecked", "revoked_pinned"):
        assert "is revoked" in found[host]
    for host in ("pinned", "pinned_fingerprint"):
        assert f"expected {fingerprint(other)}, but it is ssh-ed25519 {fingerprint(key)}" in found[host]
    assert "cannot be read" in found["garbled"]
    assert "userauth" not in sshd.log
    assert project.read("empty") == "" and project.read("changed") == changed


def test_every_way_of_knowing_a_key(project, new_sshd):
    second = keygen(project.path / "second", "-t", "ecdsa")
    sshd = new_sshd(f"HostKey {second}")
    name, key, old = f"[127.0.0.1]:{sshd.port}", public(sshd.home / "host"), public(keygen(project.path / "old"))
    hashed = project.write("hashed", f"{name} {key}\n")
    subprocess.run(["ssh-keygen", "-qHf", hashed], check=True, capture_output=True)
    found = attempt(project, {
        "hashed": login(sshd, f"-o UserKnownHostsFile={hashed}"),
        "windows": knowing(project, sshd, "windows", f"\ufeff\r\n# note\r\n\tx,{name}\t{key} comment"),
        "rotated": knowing(project, sshd, "rotated", f"{name} {old}\n{name} {key}\n"),
        "pattern": knowing(project, sshd, "pattern", f"[127.0.0.?]:* {key}\n"),
        "portless": knowing(project, sshd, "portless", f"127.0.0.1 {key}\n"),
        "alias": knowing(project, sshd, "alias", f"web {key}\n", "-o HostKeyAlias=web"),
        "other_type": knowing(project, sshd, "other_type", f"{name} {public(second)}\n"),
        "pinned": knowing(project, sshd, "stale", f"{name} {old}\n", prov_host_key=public(second)),
        "fingerprint": knowing(project, sshd, "none", "", prov_host_key=fingerprint(second)),
    })
    assert set(found.values()) == {"in"}, found
    assert project.read("none") == ""


def test_runs_at_once_record_a_new_key_once(project, sshd):
    host = knowing(project, sshd, "known", "# no final newline", f"{ACCEPT_NEW} -o HashKnownHosts=yes")
    arguments = prepare(project, {f"h{i}": host for i in range(3)})
    for process in [project.start(*arguments) for _ in range(2)]:
        project.finish(process, status=0)
    comment, line = project.read("known").splitlines()
    assert comment == "# no final newline" and line.startswith("|1|") and line.endswith(public(sshd.home / "host"))
    subprocess.run(["ssh-keygen", "-qF", f"[127.0.0.1]:{sshd.port}", "-f", project.path / "known"], check=True)


def test_checking_can_be_turned_off(project, sshd):
    old = f"[127.0.0.1]:{sshd.port} {public(keygen(project.path / 'old'))}\n"
    hosts = {"new": login(sshd, ansible_ssh_common_args=None), "changed": knowing(project, sshd, "known", old)}
    run = project.run(*prepare(project, hosts), "--output", "json", env={"ANSIBLE_HOST_KEY_CHECKING": "False"})
    assert outcomes(run) == {"new": "in", "changed": "in"}
    assert "has changed" in run.stderr and project.read("known") == old
    assert public(sshd.home / "host") in project.read(project.home / ".ssh/known_hosts")


def test_a_terminal_is_asked_once(project, sshd):
    host = knowing(project, sshd, "known", "")
    arguments = prepare(project, {"h1": host, "h2": host})
    for answer, status in (("no", 4), ("yes", 0)):
        assert project.read("known") == ""
        with project.terminal(*arguments) as terminal:
            terminal.expect(r"Trust it \(yes/no/fingerprint\)\? ")
            terminal.send(answer + "\n")
            assert terminal.wait() == status
        assert terminal.screen.count("Trust it") == 1 and fingerprint(sshd.home / "host") in terminal.screen
    assert project.read("known").count("\n") == 1


def test_check_mode_trusts_a_new_key_for_that_run_only(project, new_sshd):
    arguments = prepare(project, {"new": knowing(project, new_sshd(), "known", "", ACCEPT_NEW)})
    project.write_tasks("- ping:")
    assert project.run(*arguments, "--check", status=0).recap["new"]["ok"] == 1
    assert project.read("known") == ""


def test_a_known_hosts_that_cannot_be_read_or_written_warns(project, sshd):
    hosts = {
        "spoilt": knowing(project, sshd, "spoilt", f"* ssh-ed25519 !!!\n{sshd.known_hosts.read_text()}"),
        "lost": login(sshd, f"{ACCEPT_NEW} -o UserKnownHostsFile={project.path}/spoilt/known"),
    }
    run = project.run(*prepare(project, hosts), status=0)
    assert "this line of known_hosts cannot be read" in run.stderr and "spoilt:1" in run.stderr
    assert "new host keys are not remembered: cannot" in run.stderr


def test_a_key_that_was_not_recorded_still_holds_for_the_run(project, sshd, new_sshd):
    other, args = new_sshd(), f"{ACCEPT_NEW} -o UserKnownHostsFile=/dev/null -o HostKeyAlias=web"
    found = attempt(project, {"first": login(sshd, args), "second": login(other, args)})
    refusal, success = sorted(found.values(), reverse=True)
    assert success == "in" and "the host key of web has changed" in refusal


def test_a_new_key_goes_to_the_file_that_ssh_would_read(project, sshd):
    args = f"{ACCEPT_NEW} -o HostKeyAlias=web -o UserKnownHostsFile=${{TO}}/%C-%i-%k-%L-%l-%u"
    env = {"TO": str(project.home)}
    assert attempt(project, {"h1": login(sshd, args)}, env=env) == {"h1": "in"}
    settings = subprocess.check_output(["/usr/bin/ssh", "-GF", "none", *args.split(), f"-p{sshd.port}", "127.0.0.1"],
                                       env=env, text=True, stdin=subprocess.DEVNULL)
    assert f"userknownhostsfile {next(filter(Path.is_file, project.home.iterdir()))}\n" in settings


def hashed_line(name, key, salt=b"s" * 20):
    return f"|1|{b64encode(salt).decode()}|{b64encode(hmac.digest(salt, name.encode(), 'sha1')).decode()} {key}\n"


def test_a_long_hashed_file_decides_like_a_short_one(project, new_sshd):
    second = keygen(project.path / "second", "-t", "ecdsa")
    sshd = new_sshd(f"HostKey {second}")
    name, key, old = f"[127.0.0.1]:{sshd.port}", public(sshd.home / "host"), public(keygen(project.path / "old"))
    own = hashed_line(name, key)

    def among_many(file, lines, args="", filler=old):
        return knowing(project, sshd, file, hashed_line("another", filler) * 1000 + lines, args)

    found = attempt(project, {
        "known": among_many("known", own),
        "rotated": among_many("rotated", hashed_line(name, old) + own),
        "other_type": among_many("other_type", hashed_line(name, public(second))),
        "rare_type": among_many("rare_type", own, filler=public(second)),
        "portless": among_many("portless", hashed_line("127.0.0.1", key)),
        "new": among_many("new", "", f"{ACCEPT_NEW} -o HashKnownHosts=yes", filler=public(second)),
        "key_of_another": among_many("key_of_another", "", filler=key),
        "changed": among_many("changed", hashed_line(name, old), ACCEPT_NEW, filler=key),
        "revoked": among_many("revoked", f"{own}@revoked {own}"),
    }, status=4)
    assert "is unknown" in found.pop("key_of_another") and "is revoked" in found.pop("revoked")
    assert re.search("has changed.*changed:1001", found.pop("changed"))
    assert set(found.values()) == {"in"}, found
    assert [line.split(" ", 1)[1] for line in project.read("new").splitlines()[1000:]] == [key]


def test_a_file_that_changes_during_the_run_is_read_again(project, sshd):
    line = f"[127.0.0.1]:{sshd.port} {public(sshd.home / 'host')}\n"
    project.write("other", f"[127.0.0.1]:{sshd.port} {public(keygen(project.path / 'key'))}\n")
    arguments = prepare(project, {"h1": knowing(project, sshd, "known", line)})
    project.write_tasks(f"""
        - shell: cat {project.path}/other > {project.path}/known
        - meta: reset_connection
        - ping:
        """)
    run = project.run(*arguments, status=4)
    assert run.recap["h1"]["changed"] == 1 and "has changed" in run.output
