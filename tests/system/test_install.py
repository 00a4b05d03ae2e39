"""prov as users get it: from a clone with `make install`, from the .deb, from the bundle and from the image."""

import contextlib
import hashlib
import json
import re
import shlex
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from pathlib import Path

import pytest

from support.project import PROV, REPOSITORY
from support.terminal import Terminal
from support.testbed import SCRIPT, booted
from support.web import certificate, tls_context, web_server

VERSION = re.search(r'PROV_VERSION "(.*)"', (REPOSITORY / "src/base/version.h").read_text())[1]
NOBODY = 65534
SITE = """
- hosts: web
  roles: [website]
  vars:
    website_title: "From {{ lookup('pipe', 'uname -n') }}"
"""


def output(*command, **options) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, f"{command}: exit status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file())


class Clone:
    """A clone with the checkout's uncommitted changes and its objects, in which an ordinary user runs make."""

    def __init__(self, scratch: Path):
        self.scratch, self.path = scratch, scratch / "a clone"
        (scratch / ".gitconfig").write_text("[safe]\ndirectory = *\n")
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(scratch)}
        output("sh", "-ec", 'git clone -q --depth 1 "file://$1" "$2"; cd "$2"\n'
               'git -C "$1" diff --binary HEAD | git apply --index --allow-empty', "-", REPOSITORY, self.path,
               env=self.env)
        for folder in ("generated", "src"):
            shutil.copytree(PROV.parent / folder, self.path / "build" / folder, ignore=shutil.ignore_patterns("*.d"),
                            copy_function=shutil.copy)
        (self.path / "playbooks/left-by-a-run.key").write_text("secret")
        output("chown", "-R", f"{NOBODY}:{NOBODY}", scratch)

    def make(self, *words: str) -> str:
        return output("make", "-s", *words, cwd=self.path, env=self.env, user=NOBODY, group=NOBODY, extra_groups=[],
                      umask=0o077)

    def package(self, target: str) -> Path:
        return self.path / re.search(r"Wrote (.*), of prov", self.make(target))[1]


@pytest.fixture(scope="module")
def clone():
    with tempfile.TemporaryDirectory(prefix="clone-") as scratch:
        yield Clone(Path(scratch))


@pytest.fixture(scope="module")
def prefix(clone):
    """Installed, and then moved."""
    clone.make("install", "PREFIX=~/it's here")
    return (clone.scratch / "it's here").rename(clone.scratch / "moved prefix")


@pytest.fixture(scope="module")
def deb(clone):
    return clone.package("deb")


@pytest.fixture(scope="module")
def hosts(deb):
    """Each has a project in /project whose one host is the other."""
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", output("dpkg-deb", "--field", deb, "Depends"))
    network = uuid.uuid4().hex[:8]
    with booted("debian", network=network, packages=depends) as debian, booted("busybox", network=network) as busybox:
        for host, other in (debian, busybox), (busybox, debian):
            host.sh("mkdir /project; cat >/project/site.yml", stdin=SITE)
            host.sh("cat >/project/hosts", stdin=f"[web]\n{other.private_address}\n")
            host.sh("umask 077; cat >/root/.ssh/id_ed25519", stdin=(other.folder / "key").read_text())
            host.sh("cat >/root/.ssh/known_hosts", stdin=(other.folder / "known_hosts").read_text())
        yield {"debian": debian, "busybox": busybox}


def send(host, file: Path, script: str) -> None:
    with file.open("rb") as content:
        subprocess.run([SCRIPT, "exec", host.folder, "sh", "-ec", script], stdin=content, check=True)


def check_plays(host, other):
    """`prov` on the host's PATH plays a shipped role on the other host: from here, and then from there."""
    play = "cd /project; prov play site.yml -i hosts"
    host.sh(play)
    assert f"From {host.name}" in other.sh("cat /srv/website/public/index.html")
    host.sh(f"{play} --remote {other.private_address} -c local")
    assert f"From {other.name}" in other.sh("cat /srv/website/public/index.html")
    assert "prov-executor" in host.sh("cd /project; prov run all -i hosts -m shell -a 'cat /proc/$PPID/comm'")


def test_make_install_and_uninstall(clone):
    stage = clone.scratch / "a stage"
    words = [f"DESTDIR={stage}", "PREFIX=/opt/my prov"]
    root = stage / "opt/my prov"
    clone.make("install", *words)
    (root / "share/prov/roles/mine").write_text("")
    clone.make("install", *words)
    installed = files_in(root)
    assert {"bin/prov", "share/man/man1/prov.1", "share/doc/prov/docs/install.md", "share/prov/terraform/main.tf",
            "share/prov/playbooks/anthos.yml", "share/prov/roles/website/tasks/main.yml"} <= set(installed)
    assert [name for name in installed if "ansible" in name.split("/")[-1] and not name.startswith("share/")] == [
        f"libexec/prov/ansible{end}" for end in ("", "-doc", "-galaxy", "-inventory", "-playbook", "-vault")]
    assert not [name for name in installed if "left-by-a-run" in name]
    assert {path.stat().st_mode & 0o777 for path in root.rglob("*")} == {0o644, 0o755}
    clone.make("uninstall", *words)
    assert files_in(stage) == ["opt/my prov/share/prov/roles/mine"]


def test_the_commands_of_the_anthos_page_find_their_files(prefix, tmp_path):
    """The example's addresses are nobody's, so the plays only list their hosts."""
    page = (prefix / "share/doc/prov/docs/anthos.md").read_text()
    script = re.sub(r"^kubectl .*", "", "".join(re.findall(r"```sh\n(.*?)```", page, re.S)), flags=re.M)
    printed = output("sh", "-ec", script.replace("prov play", "prov play --list-hosts"), cwd=tmp_path,
                     env={"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(tmp_path)})
    assert printed.count("playbook: ") == 4 and "worker2" in printed


def test_make_install_where_git_knows_no_file(clone, prefix):
    """As in an unpacked archive, also after `git init`."""
    key = (clone.path / "playbooks/left-by-a-run.key").rename(clone.scratch / "key")
    history = (clone.path / ".git").rename(clone.scratch / "history")
    try:
        clone.make("install", "DESTDIR=~/without", "PREFIX=/usr")
        output("git", "init", "-q", clone.path)
        clone.make("install", "DESTDIR=~/empty", "PREFIX=/usr")
    finally:
        shutil.rmtree(clone.path / ".git", ignore_errors=True)
        history.rename(clone.path / ".git")
        key.rename(clone.path / "playbooks/left-by-a-run.key")
    assert files_in(clone.scratch / "without/usr") == files_in(clone.scratch / "empty/usr") == files_in(prefix)


def test_installed_from_a_clone(clone, prefix, project, hosts):
    host = hosts["busybox"]
    project.write("site.yml", SITE)
    project.write("hosts", "[web]\n" + host.inventory().read_text())
    play = [prefix / "bin/prov", "play", "site.yml", "-i", "hosts"]
    away = clone.path.rename(clone.scratch / "away")
    try:
        output(*play, cwd=project.path, env=project.env)
        assert f"From {socket.gethostname()}" in host.sh("cat /srv/website/public/index.html")
        output(*play, "--remote", f"root@{host.address}", "--private-key", host.folder / "key", "-c", "local",
               "--ssh-common-args", f"-o UserKnownHostsFile={host.folder}/known_hosts",
               cwd=project.path, env=project.env)
        assert "From busybox" in host.sh("cat /srv/website/public/index.html")
    finally:
        away.rename(clone.path)


def test_the_installed_manual_has_no_broken_link(prefix):
    links = [(page, link) for page in (prefix / "share/doc/prov").rglob("*.md")
             for link in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text())]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def flags_by_command() -> dict[str, list[str]]:
    commands = re.findall(r"^  ([a-z]+) ", output(PROV, "--help"), re.M)
    assert "play" in commands
    return {name: re.findall(r"^ +(?:-\w, )?(--\S+)", output(PROV, name, "--help"), re.M) for name in commands}


def test_the_man_page_has_every_flag_and_no_fault(prefix):
    shown = subprocess.run(["man", "--warnings", "-l", prefix / "share/man/man1/prov.1"], capture_output=True,
                           text=True, env={"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "MANWIDTH": "80"})
    assert (shown.returncode, shown.stderr) == (0, "") and f"prov {VERSION}" in shown.stdout
    parts = re.split(r"^   prov (\w+)\n", shown.stdout, flags=re.M)
    assert {name: re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", text, re.M)
            for name, text in zip(parts[1::2], parts[2::2])} == flags_by_command()


SHELLS = {
    "bash": (["bash", "--norc", "-i"], 'source "$SHARE/bash-completion/completions/prov"'),
    "zsh": (["zsh", "-f", "-i"], 'fpath=("$SHARE/zsh/site-functions" $fpath); autoload compinit; compinit -u -D'),
}
COMPLETIONS = {
    "prov val": "prov validate",
    "prov --ver": "prov --version",
    "prov play sit": "prov play site.yml",
    "prov play site.yml -i hos": "prov play site.yml -i hosts",
    "prov play site.yml --inventory=hos": "prov play site.yml --inventory=hosts",
    "prov play site.yml --check sit": "prov play site.yml --check site.yml",
    "prov play --force-h": "prov play --force-handlers",
    "prov galaxy --force-": "prov galaxy --force-with-deps",
    "prov galaxy ins": "prov galaxy install",
    "prov vault rek": "prov vault rekey",
    "prov doc linein": "prov doc lineinfile",
    "prov doc -t filter b64d": "prov doc -t filter b64decode",
    "prov run all -m linein": "prov run all -m lineinfile",
    "prov run all --module-name=linein": "prov run all --module-name=lineinfile",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion_at_the_keyboard(prefix, project, shell):
    command, setup = SHELLS[shell]
    project.write("site.yml", "")
    env = project.env | {"PATH": f"{prefix}/bin:/usr/bin:/bin", "SHARE": str(prefix / "share"), "TERM": "dumb",
                         "PS1": "ready> "}
    with Terminal(command, project.path, env, 200) as terminal:
        def completed(typed):
            terminal.expect("ready> ")
            terminal.send(f"{typed}\t\x01printf '%s=%s\\n' line \"\x05\"\n")
            return terminal.expect(r"line=(prov.*?) ?\r")[1]

        terminal.expect("ready> ")
        terminal.send(setup + "\n")
        assert {typed: completed(typed) for typed in COMPLETIONS} == COMPLETIONS
        for name, flags in flags_by_command().items():
            last = max(flags, key=len)
            assert completed(f"prov {name} {last[:-1]}").rstrip("=") == f"prov {name} {last}"


def test_lintian_accepts_the_deb(deb):
    output("lintian", "--allow-root", "--fail-on", "error,warning", deb)


def check_late_libraries(host, prov, url):
    """libcurl, libarchive and SQLite, which are loaded at their first use."""
    host.sh(f"""cd "$(mktemp -d)"; mkdir -p r/meta; echo 'dependencies: []' >r/meta/main.yml; tar czf r.tar.gz r
        {prov} galaxy install -p roles r.tar.gz; test -f roles/*/meta/main.yml""")
    assert "served" in host.sh(f"{prov} run localhost -m uri -a 'url={url}/?body=served return_content=true'")
    assert " ok " in host.sh(f"""cd "$(mktemp -d)"; export PROV_STATE_DIR=state
        echo '- {{hosts: localhost, gather_facts: false}}' >site.yml; {prov} play site.yml >log; {prov} history""")


def test_installed_from_the_deb(deb, hosts):
    debian = hosts["debian"]
    send(debian, deb, "cat >/tmp/prov.deb")
    debian.sh("DEBIAN_FRONTEND=noninteractive apt-get install -qy /tmp/prov.deb")
    assert debian.sh("prov --version; dpkg --verify prov") == f"prov {VERSION}\n"
    assert "location = /usr/libexec/prov/ansible\n" in debian.sh("PATH=/usr/libexec/prov:$PATH ansible --version")
    check_plays(debian, hosts["busybox"])
    with web_server(debian.near_address) as web:
        check_late_libraries(debian, "prov", web.base)
    debian.sh("apt-get purge -qy prov; test ! -e /usr/share/prov")


@pytest.fixture(scope="module")
def bundled(clone, hosts):
    """The BusyBox host, with the bundle on its PATH. /bare is a root with the same, and no C library."""
    host, top = hosts["busybox"], f"/opt/odd: $name/prov-{VERSION}"
    send(host, clone.package("bundle"), f"""
        mkdir -p '/opt/odd: $name' /bare/bin /bare/dev /bare/etc/ssl /bare/proc /bare/tmp /bare/prov
        tar xzf - -C '/opt/odd: $name'
        ln -s '{top}/bin/prov' /bin/prov
        cp /bin/busybox /bare/bin; chroot /bare /bin/busybox sh -c 'for a in $(busybox --list); do
            busybox ln -s busybox /bin/$a 2>/dev/null; done; true'
        mount --rbind /dev /bare/dev; mount -t proc proc /bare/proc; mount --bind '{top}' /bare/prov
        cp /etc/passwd /bare/etc""")
    return host


def test_installed_from_the_bundle(bundled, hosts):
    check_plays(bundled, hosts["debian"])
    assert "localhost | SUCCESS" in bundled.sh("chroot /bare /prov/libexec/prov/ansible localhost -m ping")
    uploaded = hosts["debian"].sh("ls /root/.cache/prov/bundles/*").split()
    assert {"libcurl.so.4", "gconv-modules", "CP1252.so", "authorities.pem"} <= set(uploaded)


def test_the_bundle_has_its_libraries_licences(bundled):
    names = bundled.sh("ls /bare/prov/share/doc/prov/licenses").split()
    assert {"SOURCES", "libc6", "libssh-4", "musl-dev", "ca-certificates"} <= set(names)


def test_programs_inherit_nothing_from_the_bundle(bundled):
    bundled.sh("cat >/tmp/inventory; chmod +x /tmp/inventory", stdin="#!/bin/sh\nenv >/tmp/seen; echo {}\n")
    given = "OPENSSL_CONF=/etc/mine.cnf LD_PRELOAD=/lib/mine.so LD_LIBRARY_PATH=/lib/mine"
    for variables in "", given:
        run = f"env -i PATH=/bin:/usr/bin {variables} prov run localhost -i /tmp/inventory -a env"
        for seen in bundled.sh(f"{run} 2>&1"), bundled.sh("cat /tmp/seen"):
            assert set(re.findall(r"^(?:LD_|PROV_|OPENSSL|GCONV).*", seen, re.M)) == set(variables.split())
            assert "ld.so" not in seen


@contextlib.contextmanager
def name_server(address: str):
    """Says that every name has this address."""
    def serve():
        while (request := server.recvfrom(512))[0]:
            query, client = request
            question = query[12:query.index(b"\0", 12) + 5]
            is_for_ipv4 = question[-4:-2] == b"\0\1"
            answer = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(address) if is_for_ipv4 else b""
            server.sendto(query[:2] + bytes([0x81, 0x80, 0, 1, 0, is_for_ipv4, 0, 0, 0, 0]) + question + answer, client)

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind((address, 53))
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield
        finally:
            server.sendto(b"", (address, 53))
            thread.join()


def test_the_bundle_needs_no_c_library(bundled, tmp_path):
    address, prov = bundled.near_address, "chroot /bare /prov/bin/prov"
    bundled.sh(f"echo nameserver {address} >/bare/etc/resolv.conf; echo 'hosts: other' >/bare/etc/nsswitch.conf")
    message = """msg={{ "~root" | expanduser }},{{ "é€" | b64encode("cp1252") }}"""
    assert "/root,6YA=" in bundled.sh(f"{prov} run localhost -m debug -a '{message}'")
    with name_server(address), web_server(address) as web:
        bundled.sh("mount --bind /tmp /bare/tmp")
        check_late_libraries(bundled, 'chroot /bare sh -c \'cd "$0"; exec /prov/bin/prov "$@"\' "$PWD"',
                             f"http://web.test:{web.server_port}")
    own = certificate(tmp_path, "web", address)
    with web_server(address, tls_context(own)) as web:
        fetch = f"{prov} run localhost -m uri -a url={web.base}"
        assert "self-signed" in bundled.exec("sh", "-c", fetch).stdout
        bundled.sh(f"cat >>/bare/prov/lib/authorities.pem; {fetch}", stdin=own[0].read_text())


@pytest.fixture(scope="module")
def image(clone):
    return clone.package("image")


def test_the_manifests_name_the_image():
    manifests = "".join(path.read_text() for path in (REPOSITORY / "kubernetes").iterdir())
    assert set(re.findall(r"image: (\S+)", manifests)) == {f"prov:{VERSION}"}


def test_the_image_is_reproducible_and_packages_take_turns(clone, image):
    first = hashlib.sha256(image.read_bytes()).digest()
    image.unlink()
    (clone.path / "build/prov").unlink()
    said = clone.make("-j4", "--trace", "image", "deb")
    assert said.index(f"Wrote build/{image.name}") < said.index("target 'deb'")
    assert hashlib.sha256(image.read_bytes()).digest() == first


def test_the_image_plays_under_runc_with_any_uid_and_a_read_only_root(image, project, sshd, tmp_path):
    layout, container = tmp_path / "layout", tmp_path / "container"
    output("skopeo", "copy", f"oci-archive:{image}:prov:{VERSION}", f"oci:{layout}:copy")
    output("umoci", "unpack", "--image", f"{layout}:copy", container)
    config = json.loads((container / "config.json").read_text())
    assert config["process"]["args"] == ["prov"] and config["process"]["user"]["uid"] != 0
    config["process"]["env"].append(f"LOGNAME={sshd.user}")
    config["root"]["readonly"] = True
    config["linux"]["namespaces"].remove({"type": "network"})
    config["mounts"] += [{"destination": "/tmp", "type": "tmpfs", "source": "tmpfs", "options": ["mode=1777"]},
                         {"destination": "/work", "source": str(project.path), "options": ["bind", "ro"]}]
    project.write("site.yml", SITE)
    project.write("key", sshd.key.read_text())
    project.write("known_hosts", sshd.known_hosts.read_text())
    project.write("hosts", f"[web]\n127.0.0.1:{sshd.port} website_root={tmp_path}/site\n")

    def run(*args):
        config["process"] |= {"args": args, "terminal": False, "user": {"uid": 1000680000, "gid": 0}}
        (container / "config.json").write_text(json.dumps(config))
        return output("runc", "--root", tmp_path / "runc", "run", "--bundle", container, f"prov-{uuid.uuid4().hex}")

    play = ["prov", "play", "site.yml", "-i", "hosts", "--private-key", "key",
            "--ssh-common-args", "-o UserKnownHostsFile=/work/known_hosts"]
    run(*play)
    assert f"From {config['hostname']}" in (tmp_path / "site/public/index.html").read_text()
    assert "changed=0" in run("/bin/sh", "-ec", f"prov run localhost -m ping; {shlex.join(play)}")
    assert run("ansible-playbook", "--version").startswith("ansible-playbook [core 2.")
    assert int(run("grep", "-c", "BEGIN CERTIFICATE", "/etc/ssl/certs/ca-certificates.crt")) > 100
