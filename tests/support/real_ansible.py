"""Tells Ansible's commands from prov's links of the same names, so that prov is never compared with itself."""

import os
import shutil
import subprocess
from pathlib import Path


def real_path() -> str:
    """$PATH without the directories of those links."""
    return os.pathsep.join(directory for directory in os.get_exec_path()
                           if Path(directory, "ansible-playbook").resolve().name != "prov")


def real_ansible(program: str = "ansible-playbook") -> str:
    """The path of the program, which is a name or a path. Ends the script or the test if it is not Ansible's."""
    found = shutil.which(program, path=real_path())
    if not found:
        raise SystemExit(f"cannot run {program}")
    with open(found, "rb") as file:
        is_python = b"python" in file.readline(200)
    if not is_python and "prov version" in subprocess.run([found, "--version"], stdin=subprocess.DEVNULL,
                                                          capture_output=True, text=True).stdout:
        raise SystemExit(f"{found} is prov, and not Ansible")
    return found
