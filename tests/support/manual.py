"""Runs the commands that a section of the manual shows."""

import re
import subprocess

from support.project import PROV, REPOSITORY, Project, Run


def blocks(page: str, heading: str, language: str) -> list[str]:
    """The fenced blocks between that heading of docs/PAGE and the next."""
    section = re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", (REPOSITORY / "docs" / page).read_text(),
                        re.M | re.S)[1]
    found = re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S)
    assert found
    return found


def shell(project: Project, script: str, env: dict[str, str] | None = None) -> Run:
    """Each command must succeed."""
    process = subprocess.Popen(["sh", "-ec", script], cwd=project.path, env=project.env | (env or {}),
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    return project.finish(process, status=0)


def run_section(project: Project, page: str, heading: str, env: dict[str, str] | None = None) -> Run:
    programs = project.home / "bin"
    if not programs.exists():
        programs.mkdir()
        (programs / "prov").symlink_to(PROV)
    return shell(project, "".join(blocks(page, heading, "sh")),
                 {"PATH": f"{programs}:{project.env['PATH']}"} | (env or {}))
