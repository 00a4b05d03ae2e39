"""What the manual names exists: its links, commands, flags, make targets and files, and the layers of the code."""

import functools
import re
import subprocess
from pathlib import Path

from support.project import PROV, REPOSITORY

WRITTEN = [page for pages in ("README.md", "CONTRIBUTING.md", "docs/*.md", "docs/internals/*.md", "tests/*/README.md")
           for page in REPOSITORY.glob(pages)]
PAGES = [*WRITTEN, *REPOSITORY.glob("docs/reference/**/*.md")]
CODE = re.compile(r"^```\w*\n(.*?)^```|^    ([^\n]*)|`([^`]+)`", re.M | re.S)
FLAG = r"(?<![^\s\[])--?[a-zA-Z][\w-]*"


def in_code(pattern):
    """Each match in the lines of code of the written pages, with the page's name."""
    found = [(str(page.relative_to(REPOSITORY)), match) for page in WRITTEN for code in CODE.findall(page.read_text())
             for line in "".join(code).splitlines() for match in re.findall(pattern, line)]
    assert found
    return found


@functools.cache
def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?ms)^```.*?^```", "", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@functools.cache
def flags_by_command():
    def help_of(*command):
        return subprocess.run([PROV, *command, "--help"], capture_output=True, text=True, check=True).stdout

    return {command: set(" ".join(re.findall(r"^ +((?:-\w, )?--\S+)", help_of(command), re.M)).replace(",", "").split())
            for command in re.findall(r"^  ([a-z]+) ", help_of(), re.M)}


def test_links_lead_somewhere_and_to_every_page():
    broken, reached = [], {REPOSITORY / "README.md"}
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]*)\)", CODE.sub("", page.read_text())):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            reached.add(target)
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append((page.name, link))
    assert broken == []
    assert set(WRITTEN) - reached == set()


def test_the_commands_take_the_flags_that_are_shown():
    known = flags_by_command()
    for page, (command, rest) in in_code(r"(?:^|[|&;] |= \")\s*(?:\$ )?prov ([a-z]+)([^|&;#]*)"):
        assert command in known, page
        assert set(re.findall(FLAG, re.sub(r"'[^']*'|(?<= -v)v+", "", rest))) - known[command] == set(), (page, command)


def test_flags_that_stand_alone_exist():
    known = set().union(*flags_by_command().values())
    assert [(page, flag) for page, flag in in_code(r"^--[a-z][\w-]*") if flag not in known] == []


def test_make_has_the_targets_that_are_shown():
    makefiles = "".join(path.read_text() for path in [REPOSITORY / "Makefile", *REPOSITORY.glob("*/*.mk")])
    known = " ".join(re.findall(r"^([a-z][a-z0-9 -]*):", makefiles, re.M)).split()
    shown = in_code(r"(?:^|sudo |&& )make ([a-z][a-z0-9-]*)(?: |$)")
    assert [(page, target) for page, target in shown if target not in known] == []


def test_the_files_that_are_named_exist():
    named = in_code(r"^(?:src|lua|tests|scripts|packaging|playbooks)/[a-z0-9_./-]*(?= |$)")
    named += [(page, f"src/{header}") for page, header in in_code(r"^[a-z]+/[a-z_/]+\.h$") if header[:4] != "src/"]
    missing = {path for _, path in named if not (REPOSITORY / path).exists()}
    assert missing <= {"src/modules/files/motd.c"}  # the reader is to write it


def test_the_readme_shows_a_real_failure(project):
    project.write("hosts", "web1 ansible_connection=local\n")
    project.write("site.yml", "- hosts: all\n  gather_facts: false\n  tasks:\n"
                              "    - command: ls /etc/passwd /missing\n")
    shown = re.search(r"^fatal: [^`]*", (REPOSITORY / "README.md").read_text(), re.M)[0]
    printed = project.run("play", "site.yml", "-i", "hosts", status=2).stdout
    assert shown.replace("/srv/site", str(project.path)) in printed


def test_the_readmes_commands_run_in_their_order(project):
    project.write("hosts", "web1 ansible_connection=local port=80\n")
    project.write_tasks("- command: touch done creates=done\n- shell: test -e tried || ! touch tried")
    blocks = "".join(re.findall(r"```sh\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.S))
    statuses = {line.strip(): project.run(*line.split()).status
                for line in re.findall(r"^prov ([^#\n]*)", blocks, re.M)}
    assert {line: status for line, status in statuses.items() if status} == {
        "plan site.yml -i hosts": 2, "play site.yml -i hosts": 2}
    assert "play site.yml -i hosts --resume" in statuses


def test_the_readmes_terraform_is_part_of_the_example_that_the_system_tests_apply():
    readme, manual = ({" ".join(line.split()) for line in (REPOSITORY / page).read_text().split("```hcl")[1]
                       .split("```")[0].splitlines()} for page in ("README.md", "docs/terraform.md"))
    assert 'playbook = "site.yml"' in readme and readme <= manual


def test_the_layers_include_what_their_table_says():
    page = (REPOSITORY / "docs/internals/architecture.md").read_text()
    table = re.findall(r"^\| `src/(\w+)/` \|.*\|(.*)\|$", page, re.M)
    stated = {layer: set(re.findall(r"`(\w+)`", uses)) for layer, uses in table}
    used = {layer.name: {other for path in layer.rglob("*.[ch]")
                         for other in re.findall(r'^#include "(\w+)/', path.read_text(), re.M)} - {"base", layer.name}
            for layer in (REPOSITORY / "src").iterdir()}
    assert used == stated
    order = list(stated)
    assert [(layer, other) for layer in order for other in used[layer] if other not in order[:order.index(layer)]] == []


def sources(*layers, pattern="*.[ch]"):
    """The text of each such file in these directories of src, by its path from there."""
    root = REPOSITORY / "src"
    found = {str(path.relative_to(root)): path.read_text()
             for layer in layers for path in (root / layer).rglob(pattern)}
    assert found
    return found


def test_the_subdirectories_of_target_are_private():
    everything = sources("", pattern="*.[ch]") | sources("", pattern="*.sh")
    assert [name for name, text in everything.items()
            if not name.startswith("target/") and re.search(r'^(#include "|\. )target/\w+/', text, re.M)] == []


def test_modules_share_only_through_module_utils():
    assert [(name, subject) for name, text in sources("modules").items()
            for subject in re.findall(r'^#include "modules/(\w+)/', text, re.M) if subject != name.split("/")[1]] == []


def test_only_the_users_own_command_lines_are_built_as_shell():
    """No request takes shell text, so it could only be quoted together, or be given to `sh -c`."""
    builds_shell = r'\bwords_(quoted?|add)\(|(sh"|shell\b[^;]*),\s*"-e?c"|ARGV\(call, "(/bin/)?sh"|struct script_file\b'
    assert {name for name, text in sources("modules", "module_utils").items() if re.search(builds_shell, text)} == {
        "module_utils/execute.c",  # shell
        "module_utils/foreign/action_plugin.c",  # a plugin's line
        "module_utils/foreign/external.c",  # a module's #! line
        "module_utils/foreign/python_module.c",  # ansible_python_interpreter
        "module_utils/tool.c",  # `cmd` in a result
        "modules/commands/raw.c",
        "modules/commands/script.c",
        "modules/network/reboot.c",  # reboot_command
    }


def test_shell_functions_cannot_collide():
    """A host's shell keeps the functions of all the files that it has been sent."""
    files = sources("", pattern="*.sh")
    stems = {name: Path(name).stem for name in files}
    functions = [(name, function) for name, text in files.items() for function in re.findall(r"^(\w+)\(\)", text, re.M)]
    assert len(set(stems.values())) == len(files)
    assert len({function for _, function in functions}) == len(functions)
    assert [function for name, function in functions
            if not function.startswith("prov_" if stems[name] == "protocol" else stems[name] + "_")] == []


def test_help_takes_a_command(project):
    assert project.run("help", "vault", status=0).stdout == project.run("vault", "--help", status=0).stdout
    assert "unknown command 'valut'" in project.run("help", "valut", status=2).stderr


def test_a_command_tells_the_version(project):
    assert re.fullmatch(r"prov \d+\.\d+\.\d+\n", project.run("play", "--version", status=0).stdout)
