"""Hosts that never stop talking. tests/system has the cases that take hundreds of megabytes."""

import contextlib
import socket
import threading

from support.mock_hosts import CONTROL, SSHD_CONFIG, mock_host


def messages(run) -> dict[str, str]:
    return {result["host"]: (result["error"] or {}).get("message") for result in run.results}


def test_before_the_shell_starts(project, new_sshd, sshd):
    mocks = new_sshd(*SSHD_CONFIG)
    project.write("hosts", sshd.inventory("good") + mock_host(mocks, "out", "flood", "before", 1) +
                  mock_host(mocks, "err", "flood", "before", 2))
    project.write_tasks("- ping:")
    run = project.play("--output", "json", status=4)
    said = messages(run)
    assert said.pop("good") is None
    assert all("the login scripts did not come to an end" in message for message in said.values())


@contextlib.contextmanager
def babbling_server(first: bytes, again: bytes):
    def babble():
        with contextlib.suppress(OSError):
            while True:
                with server.accept()[0] as peer, contextlib.suppress(OSError):
                    peer.sendall(first)
                    while True:
                        peer.sendall(again * 1000)

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=babble)
        thread.start()
        try:
            yield server.getsockname()[1]
        finally:
            server.shutdown(socket.SHUT_RDWR)
            thread.join()


def test_in_place_of_an_ssh_banner(project, new_sshd):
    banners = {"line": (b"SSH-2.0-", b"x"), "lines": (b"", b"\x1b[2Jhello\r\n"),
               "packets": (b"SSH-2.0-\x1b[2J\r\n", b"\xff")}
    wordy = new_sshd(f"Banner {project.write('banner', b'hello' + bytes([27]) * 100_000)}")
    project.write_tasks("- ping:")
    with contextlib.ExitStack() as stack:
        project.write("hosts", wordy.inventory("good") + "".join(
            f"{name} ansible_host=127.0.0.1 ansible_timeout=1 "
            f"ansible_port={stack.enter_context(babbling_server(*banner))}\n"
            for name, banner in banners.items()))
        run = project.play("-vvvv", "--private-key", wordy.key, status=4)
    assert {name for name, counts in run.recap.items() if counts["unreachable"]} == set(banners)
    assert run.recap["good"]["ok"] == 1
    assert not CONTROL.search(run.output)


def test_facts_that_would_grow_beyond_measure(project):
    project.write("many/words.fact", "#!/bin/sh\nyes a a a a a | head -n 400001", 0o755)
    project.write("odd/deep.fact", "[" * 100_000)
    project.write("odd/square.fact", "[DEFAULT]\n" + "".join(f"k{n}=\n" for n in range(3000)) +
                  "".join(f"[s{n}]\n" for n in range(3000)))
    project.write("library/deep", "#!/bin/sh\nyes '{\"a\":' | head -n 100000; echo '}'")
    project.write_tasks("""
        - setup: gather_subset=!all,!min,local fact_path=many
        - deep:
        - setup: gather_subset=!all,!min,local fact_path=odd
    """, ignore_errors=True)
    words, deep, odd = project.play("--output", "json", status=0).results
    assert "past the limit of 2000000 words" in words["error"]["message"]
    assert "nested past the limit" in deep["error"]["message"]
    facts = odd["result"]["ansible_facts"]["ansible_local"]
    assert facts["deep"].startswith("error loading facts") and facts["square"].startswith("error loading facts")


def test_a_tool_that_lists_millions_of_fields(project):
    tools = project.write("bin/getent", "#!/bin/sh\nhead -c 5000001 /dev/zero | tr '\\0' :", 0o755).parent
    project.write_tasks("- getent: database=passwd", environment={"PATH": f"{tools}:/usr/bin:/bin"})
    assert "past the limit of 5000000 fields" in project.play(status=2).stdout


def test_only_editors_that_keep_each_line_limit_them(project):
    project.write("long", b"\n" * 500_001)
    project.write_tasks("""
        - pamd: {path: ., name: long, type: auth, control: required, module_path: x.so, state: absent}
        - authorized_key: {path: long, user: root, key: ssh-ed25519 AAAA, manage_dir: false}
        - lineinfile: {path: long, line: end}
        - blockinfile: {path: long, block: end}
        - replace: {path: long, regexp: start}
    """, ignore_errors=True)
    pamd, keys, *passing = project.play("--check", "--output", "json", status=0).results
    assert "long is past the limit of 500000 lines" in pamd["error"]["message"]
    assert "answer is past the limit of 500000 lines" in keys["error"]["message"]
    assert [result["status"] for result in passing] == ["changed", "changed", "ok"]
