"""prov doc, and the tables behind it."""

import json
import re
import subprocess

from support.manual import run_section
from support.project import PROV, REPOSITORY


def entries(project, *args):
    return json.loads(project.run("doc", "--json", *args, status=0).stdout)


def test_the_list_names_each_module(project):
    listed = re.findall(r"^(\w+) +\S", project.run("doc", status=0).stdout, re.M)
    assert listed == [module["name"] for module in entries(project, "-t", "module")]
    assert {"copy", "debug"} <= set(listed)


def test_a_module_has_its_table_and_an_example(project):
    page = project.run("doc", "-t", "module", "copy", status=0).stdout
    assert re.search(r"^  dest +path; required$", page, re.M)
    assert re.search(r"^  force +bool; default \w+", page, re.M)
    assert re.search(r"^  mode ", page, re.M)
    assert re.search(r"^Example:\n  - ", page, re.M)
    assert project.run("doc", "-t", "module", "ansible.builtin.copy", status=0).stdout == page


def test_limits_on_text_are_shown(project):
    page = project.run("doc", "ini_file", status=0).stdout
    assert re.search(r"^  option +str; a single line; cannot start with \[$", page, re.M)
    limits = {each["name"]: (each["fits"], each["never_first"]) for each in entries(project, "pamd")[0]["parameters"]}
    assert (limits["new_module_path"], limits["name"]) == (("word", ["["]), (None, []))


def test_what_templates_offer_is_described(project):
    assert re.search(r"^env +\S", project.run("doc", "-t", "lookup", status=0).stdout, re.M)
    assert "Usage:\n  default(value, " in project.run("doc", "ansible.builtin.d", status=0).stdout
    assert {entry["kind"] for entry in entries(project, "debug", "defined")} == {"module", "test"}


def test_a_setting_shows_where_it_is_set(project):
    page = project.run("doc", "hash_behaviour", status=0).stdout
    assert page.split("\n\n")[1:] == [
        "In ansible.cfg:\n  [defaults] hash_behaviour", "In the environment:\n  ANSIBLE_HASH_BEHAVIOUR",
        "Default:\n  replace", "Choices:\n  replace\n  merge\n"]
    assert entries(project, "roles_path")[0]["default"].startswith("{home}/roles:")


def test_mistakes_are_named(project):
    error = project.run("doc", "lineinfiel", status=1).stderr
    assert "'lineinfiel'" in error and "lineinfile" in error
    assert "not 'role'" in project.run("doc", "-t", "role", status=2).stderr


def test_everything_is_described(project):
    def bare(parameters, owner):
        for parameter in parameters:
            yield from [] if parameter["help"] else [f"{owner}.{parameter['name']}"]
            yield from bare(parameter["options"], f"{owner}.{parameter['name']}")

    everything = entries(project)
    modules = [entry for entry in everything if entry["kind"] == "module"]
    assert [entry["name"] for entry in everything if not entry["summary"]] == []
    assert [name for module in modules for name in bare(module["parameters"], module["name"])] == []
    assert [module["name"] for module in modules if module["name"] not in (module["example"] or "")] == []


def test_every_example_is_valid(project):
    """An example may name files, roles, variables and handlers that are not here. Nothing else may be wrong."""
    plays = ["{hosts: all, tasks: [{import_tasks: control.yml}]}"]
    project.write("control.yml", "- ping: pong=1\n")
    for module in entries(project, "-t", "module"):
        path = project.write(f"examples/{module['name']}.yml", module["example"])
        is_play = module["name"] == "import_playbook"
        plays.append(f"import_playbook: {path}" if is_play else f"{{hosts: all, tasks: [import_tasks: {path}]}}")
    project.write("site.yml", "".join(f"- {play}\n" for play in plays))

    report = project.run("validate", "site.yml", "-i", "hosts").stderr
    problems = re.findall(r"^\[(?:ERROR|WARNING)\]: (.*)(?:\n  at (.*))?", report, re.M)
    absent = r"Could not find or access|No such file|the role .* was not found|handler|nothing defines|read before"
    places = [place or message for message, place in problems if not re.search(absent, message)]
    assert places == [f"{project.path}/control.yml:1:9"], report


def test_reference_pages_are_written_and_checked(tmp_path):
    def pages(*flags):
        return subprocess.run([REPOSITORY / "scripts/reference-pages", *flags, PROV, tmp_path],
                              capture_output=True, text=True, check=False)

    assert pages().returncode == 0
    copy = tmp_path / "modules/copy.md"
    assert "| `dest` | path | required |" in copy.read_text()
    assert "A single word. Cannot start with `[`." in (tmp_path / "modules/pamd.md").read_text()
    assert "[copy](modules/copy.md)" in (tmp_path / "modules.md").read_text()
    assert "`default(value, " in (tmp_path / "filters.md").read_text()
    assert "| `[defaults] forks` | `ANSIBLE_FORKS` | `64` |" in (tmp_path / "settings.md").read_text()
    assert pages("--check").returncode == 0

    copy.rename(tmp_path / "modules/gone.md")
    stale = pages("--check")
    assert stale.returncode == 1 and all(word in stale.stderr for word in ("copy.md", "gone.md", "make docs"))
    pages()
    assert copy.exists() and not (tmp_path / "modules/gone.md").exists()


def test_list_gives_full_names_as_ansible_doc_does(project):
    listed = json.loads(project.run("doc", "-l", "-j", status=0).stdout)
    assert listed == {f"{module['collection']}.{module['name']}": module["summary"]
                      for module in entries(project, "-t", "module")}
    lines = [line.split(None, 1) for line in project.run("doc", "-l", "ansible.posix", status=0).stdout.splitlines()]
    assert lines == [list(pair) for pair in sorted(listed.items()) if pair[0].startswith("ansible.posix.")] != []
    assert "ansible.builtin.env " in project.run("doc", "-t", "lookup", "-l", status=0).stdout


def test_each_snippet_is_a_task_with_all_parameters(project):
    modules = entries(project, "-t", "module")
    project.write("tasks.yml", project.run("doc", "-s", *[module["name"] for module in modules], status=0).stdout)
    project.write_tasks("- debug: msg={{ lookup('file', 'tasks.yml') | from_yaml }}")
    assert project.play("--output", "json", status=0).messages[0] == [
        {"name": module["summary"].rstrip("."),
         f"{module['collection']}.{module['name']}": {each["name"]: None for each in module["parameters"]} or None}
        for module in modules]
    assert re.search(r"^    path: +# \(required\) ", project.read("tasks.yml"), re.M)
    assert project.run("doc", "-s", "-t", "lookup", "file", status=0).stdout.splitlines()[-1].startswith("file(")
    assert "--snippet needs" in project.run("doc", "-s", status=2).stderr


def test_the_manuals_commands(project):
    assert "ansible.builtin.copy:" in run_section(project, "playbooks.md", "Looking up a module").stdout
