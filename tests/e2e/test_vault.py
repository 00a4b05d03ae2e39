"""prov vault, against the real ansible-vault where the two must agree."""

import json
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support.manual import run_section

PLAIN = "token: tin-whistle\n"
ONE = ("--vault-password-file", "one")


@pytest.fixture(autouse=True)
def files(project):
    project.write("one", "orange-kettle\n")
    project.write("two", "#!/bin/sh\necho purple-ladder\n", 0o755)
    project.write("f.yml", PLAIN)


def vault(project, *args, status=0, **options):
    return project.run("vault", *args, status=status, **options)


def ansible_vault(project, *args):
    return subprocess.run(["ansible-vault", *args], cwd=project.path, env=project.env, input=b"", capture_output=True,
                          check=True).stdout


def editor(project, body):
    return {"EDITOR": f"{project.write('editor', '#!/bin/sh' + chr(10) + body, 0o755)} --wait"}


def test_each_tool_reads_what_the_other_wrote(project):
    contents = {"empty": b"", "block": b"0123456789abcdef", "binary": bytes(range(256)) * 9}
    for name, content in contents.items():
        project.write(name, content)
    vault(project, "encrypt", "--vault-id", "dev@one", *contents)
    assert project.read("block").startswith("$ANSIBLE_VAULT;1.2;AES256;dev\n")
    ansible_vault(project, "rekey", *ONE, "--new-vault-password-file", "two", *contents)
    assert project.read("block").startswith("$ANSIBLE_VAULT;1.1;AES256\n")
    vault(project, "decrypt", "--vault-id", "one", "--vault-id", "two", *contents)
    assert {name: (project.path / name).read_bytes() for name in contents} == contents


def test_a_fixed_salt_gives_the_very_text_of_ansible_core_2_20(project):
    run = vault(project, "encrypt_string", *ONE, "-n", "greeting", "grüß dich",
                env={"ANSIBLE_VAULT_ENCRYPT_SALT": "pepper"})
    assert run.stdout == """greeting: !vault |
          $ANSIBLE_VAULT;1.1;AES256
          3730363537303730363537320a626632326237363334353639643162353166643131396164633632
          646434663735616238326138323439386265653633663332353736333661613766666163620a3334
          306432663332663338643733323961336666663933663134373164343936
"""


def test_an_inline_value_stays_encrypted_in_a_listing(project):
    vault(project, "encrypt_string", *ONE, "--stdin-name", "v", "--output", "inline", stdin="tin-whistle")
    project.write("host_vars/h1", project.read("inline"))
    show = ("inventory", "-i", "hosts", *ONE)
    assert "\nv: !vault |\n  $ANSIBLE_VAULT;" in project.run(*show, "--host", "h1", "--yaml").stdout
    assert "$ANSIBLE_VAULT;" in json.loads(project.run(*show, "--host", "h1").stdout)["v"]["__ansible_vault"]
    assert "{v = ********}" in project.run(*show, "--graph", "--vars").stdout
    assert "{v = tin-whistle}" in project.run(*show, "--graph", "--vars", "--show-secrets").stdout


def test_streams_and_modes(project):
    sealed = vault(project, "encrypt", *ONE, stdin=PLAIN).stdout
    assert vault(project, "decrypt", *ONE, stdin=sealed.replace("\n", "\r\n")).stdout == PLAIN
    path = project.write("sealed", sealed)
    (project.path / "link").symlink_to("sealed")
    vault(project, "decrypt", *ONE, "link")
    assert path.read_text() == PLAIN and path.stat().st_mode & 0o777 == 0o600


def test_one_bad_file_leaves_all_as_they_were(project):
    vault(project, "encrypt", *ONE, "f.yml")
    before = project.read("f.yml")
    run = vault(project, "rekey", *ONE, "--new-vault-id", "two", "f.yml", "hosts", status=1)
    assert "hosts: not a vault" in run.stderr
    assert project.read("f.yml") == before
    vault(project, "rekey", *ONE, "--new-vault-id", "new@two", "f.yml")
    assert "its vault id is 'new'" in vault(project, "view", *ONE, "f.yml", status=1).stderr
    assert vault(project, "view", "--vault-id", "two", "f.yml").stdout == PLAIN


def test_mistakes_are_named(project):
    vault(project, "encrypt", *ONE, "f.yml")
    project.write("cut", project.read("f.yml")[:-30])
    for args, cause in {
        ("encrypt", *ONE, "f.yml"): "already encrypted",
        ("view", *ONE, "cut"): "damaged",
        ("view", "--vault-id", "missing", "f.yml"): "missing",
        ("encrypt", "--vault-id", "a@one", "--vault-id", "b@two", "hosts"): "--encrypt-vault-id",
        ("encrypt", *ONE, "--encrypt-vault-id", "c", "hosts"): "label 'c'",
        ("encrypt",): "standard input holds the text",
        ("create", *ONE, "f.yml"): "exists",
        ("view", *ONE, "--output", "x", "f.yml"): "does not take --output",
        ("veiw", "f.yml"): "did you mean 'view'",
    }.items():
        run = vault(project, *args, status=None)
        assert run.status != 0 and cause in run.stderr, args


def test_edit_keeps_the_label_and_leaves_no_plain_text(project):
    vault(project, "encrypt", "--vault-id", "dev@one", "f.yml")
    before = project.read("f.yml")
    vault(project, "edit", *ONE, "f.yml", env={"EDITOR": "true"})
    vault(project, "edit", *ONE, "f.yml", env=editor(project, 'echo lost > "$2"; exit 1'), status=1)
    assert project.read("f.yml") == before
    script = 'echo "$2" > seen; stat -c %a "$2" "${2%/*}" >> seen; cp "$2" "$2.swp"; echo "more: 1" >> "$2"'
    vault(project, "edit", *ONE, "f.yml", env=editor(project, script))
    temporary, *modes = project.read("seen").split()
    assert modes == ["600", "700"] and not Path(temporary).parent.exists()
    assert project.read("f.yml").startswith("$ANSIBLE_VAULT;1.2;AES256;dev\n")
    assert vault(project, "view", *ONE, "f.yml").stdout == PLAIN + "more: 1\n"


@pytest.mark.parametrize("number, saved", [(signal.SIGINT, True), (signal.SIGTERM, False), (signal.SIGHUP, False)])
def test_a_signal_while_editing_leaves_no_plain_text(project, number, saved):
    env = editor(project, f'echo "$2" > seen; echo secret > "$2"; kill -{int(number)} $PPID')
    run = vault(project, "create", *ONE, "--skip-tty-check", "new.yml", env=env, status=None)
    assert (run.status == 0) == saved == (project.path / "new.yml").exists()
    assert not Path(project.read("seen").strip()).parent.exists()


def test_a_typed_password_is_confirmed_and_not_shown(project):
    with project.terminal("vault", "encrypt", "f.yml") as terminal:
        for question in ("New vault password", "Confirm"):
            terminal.expect(question)
            terminal.send("orange-kettle\n")
        assert terminal.wait() == 0 and "orange" not in terminal.output
    assert vault(project, "view", *ONE, "f.yml").stdout == PLAIN


def test_a_client_script_is_told_the_label(project):
    project.write("keys-client.sh", '#!/bin/sh\n[ "$*" = "--vault-id dev" ] && cat one\n', 0o755)
    vault(project, "encrypt", "--vault-id", "dev@keys-client.sh", "f.yml")
    assert vault(project, "view", *ONE, "f.yml").stdout == PLAIN
    vault(project, "view", *ONE, "f.yml", env={"ANSIBLE_VAULT_ID_MATCH": "true"}, status=1)


def test_an_encrypted_inventory_has_its_values_masked(project):
    project.write("hosts", "long-host-name token=tin-whistle\n")
    vault(project, "encrypt", *ONE, "hosts")
    run = project.run("inventory", "-i", "hosts", "--list", *ONE, status=0)
    assert json.loads(run.stdout)["_meta"]["hostvars"] == {"long-host-name": {"token": "********"}}
    assert "--show-secrets" in run.stderr


def test_a_play_masks_what_comes_from_vaults(project):
    inline = vault(project, "encrypt_string", *ONE, "-n", "inline", "brass-lantern").stdout
    project.write("host_vars/h1", inline)
    project.write("group_vars/all", vault(project, "encrypt", *ONE, stdin=PLAIN).stdout)
    project.write_tasks("- copy: {dest: '{{ playbook_dir }}/out', content: '{{ token }} {{ inline }}'}")
    assert "+******** ********" in project.play(*ONE, "--diff", "--check", status=0).stdout
    assert "+tin-whistle brass-lantern" in project.play(*ONE, "--diff", "--show-secrets", status=0).stdout
    assert project.read("out") == "tin-whistle brass-lantern"


@pytest.mark.parametrize("module", ["copy", "template"])
def test_the_diff_of_an_encrypted_source_is_masked(project, module):
    vault(project, "encrypt", *ONE, "f.yml")
    project.write_tasks(f"- {module}: src=f.yml dest={project.path}/out")
    assert "\n+********\n" in project.play(*ONE, "--diff", status=0).stdout
    assert project.read("out") == PLAIN


BREAKS_THEN_MENDS = 'if grep -q "\\[" "$2"; then echo "]" >> "$2"; else echo "more: [tuba" >> "$2"; fi\n'


@pytest.mark.parametrize("answer, status, saved", [
    ("\n", 0, PLAIN + "more: [tuba\n]\n"), ("s\n", 0, PLAIN + "more: [tuba\n"), ("n\n", 1, PLAIN), ("", 1, PLAIN),
])
def test_edit_offers_to_mend_yaml_that_no_longer_parses(project, answer, status, saved):
    vault(project, "encrypt", *ONE, "f.yml")
    run = vault(project, "edit", *ONE, "f.yml", env=editor(project, BREAKS_THEN_MENDS), stdin=answer, status=status)
    assert "Edit again?" in run.stderr and "f.yml:" in run.stderr and "tuba" not in run.output
    assert vault(project, "view", *ONE, "f.yml").stdout == saved


def test_edit_takes_any_text_in_a_file_that_was_no_yaml(project):
    project.write("notes", "plain words\n")
    vault(project, "encrypt", *ONE, "notes")
    vault(project, "edit", *ONE, "notes", env=editor(project, BREAKS_THEN_MENDS))
    assert vault(project, "view", *ONE, "notes").stdout == "plain words\nmore: [tuba\n"


def with_values(project, password, **env):
    """A file with one vault in many layouts. With a fixed salt, it is the same text each time."""
    lines = vault(project, "encrypt", "--vault-id", password, stdin='tin "whistle"\n',
                  env=env or {"ANSIBLE_VAULT_ENCRYPT_SALT": "pepper"}).stdout.splitlines()

    def block(indent, end="\n"):
        return "".join(" " * indent + line + end for line in lines)

    escaped = "\\n".join(lines)
    return (f"\ufeff# grüß\u2028a: !vault |  # note\n{block(10)}\n\n# cafe\n"
            f"b:\r\n  - &x !vault |-\r\n{block(5, chr(13) + chr(10))}"
            f"c: {{é: !vault \"{escaped}\\n\", again: *x, plain: 'dead beef'}}\n"
            f"d: {{\"__ansible_vault\": \"{escaped}\"}}\n"
            f"e: !vault |\n{block(1).rstrip()}")


def test_rekeying_values_changes_nothing_else(project):
    project.write("f.yml", with_values(project, "one", ANSIBLE_VAULT_ENCRYPT_SALT="of another length"), 0o640)
    run = vault(project, "rekey", *ONE, "--new-vault-id", "prod@two", "f.yml",
                env={"ANSIBLE_VAULT_ENCRYPT_SALT": "pepper"})
    assert project.read("f.yml") == with_values(project, "prod@two") and run.output == ""
    assert (project.path / "f.yml").stat().st_mode & 0o777 == 0o640


def test_viewing_values(project):
    project.write("f.yml", with_values(project, "one"))
    plain = '"tin \\"whistle\\"\\n"'
    assert vault(project, "view", *ONE, "f.yml").stdout == (
        f"\ufeff# grüß\u2028a: {plain}\n\n\n# cafe\nb:\r\n  - &x {plain}\r\n"
        f"c: {{é: {plain}, again: *x, plain: 'dead beef'}}\nd: {{\"__ansible_vault\": {plain}}}\ne: {plain}")
    project.write("binary", b"\xff" * 90)
    with open(project.path / "binary") as binary:
        value = project.finish(project.start("vault", "encrypt_string", *ONE, "-n", "a", stdin=binary))
    assert vault(project, "view", *ONE, "-", stdin=value.stdout).stdout == f'a: !!binary "{"/" * 120}"\n'


def test_a_value_that_cannot_be_rekeyed_changes_no_file(project):
    ours, theirs = (vault(project, "encrypt_string", "--vault-id", name, "-n", name, "x").stdout
                    for name in ("one", "two"))
    commented = ours + "".join(f"# {line}\n" for line in ours.splitlines())
    project.write("a.yml", commented)
    for text, cause in [(ours + theirs, "b.yml:8:6"), (ours + "[", "invalid YAML"),
                        ("a: $ANSIBLE_VAULT;1.1\n", "has no !vault value")]:
        project.write("b.yml", text)
        run = vault(project, "rekey", *ONE, "--new-vault-password-file", "two", "a.yml", "b.yml", status=None)
        assert run.status != 0 and cause in run.stderr and "a.yml also has encrypted text" in run.stderr
        assert (project.read("a.yml"), project.read("b.yml")) == (commented, text)


def test_a_rekey_that_is_cut_short_while_writing_leaves_the_old_file(project):
    old = vault(project, "encrypt_string", *ONE, "-n", "a", "x").stdout
    project.write("f.yml", old)
    process = project.start("vault", "rekey", *ONE, "--new-vault-password-file", "two", "f.yml",
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert project.finish(process).status != 0 and project.read("f.yml") == old


def test_the_manuals_commands_for_values(project):
    project.write("old.txt", "orange-kettle\n")
    project.write("new.txt", "purple-ladder\n")
    project.write("group_vars/db.yml", vault(project, "encrypt_string", *ONE, "-n", "a", "tin-whistle").stdout)
    assert run_section(project, "vault.md", "Values within a file").stdout == 'a: "tin-whistle"\n'
    project.write("value", project.read("group_vars/db.yml").partition("\n")[2].replace(" ", ""))
    assert ansible_vault(project, "view", "--vault-password-file", "new.txt", "value").strip() == b"tin-whistle"
