"""Runs of real terraform or tofu, which scripts/terraform-tools installs."""

import os
import shutil
import subprocess
from pathlib import Path

from support.project import PROV, REPOSITORY, TIMEOUT_S

TOOLS = Path(os.environ.get("TERRAFORM_TOOLS", REPOSITORY / "build/terraform-tools")).resolve()


class Terraform:
    """A configuration in the project's folder, with the module at modules/prov."""

    def __init__(self, program, project):
        self.program, self.project, self.printed = TOOLS / "bin" / program, project, ""
        shutil.copytree(REPOSITORY / "terraform", project.path / "modules/prov", symlinks=True)
        (project.home / "bin").mkdir()
        (project.home / "bin/prov").symlink_to(PROV)
        # Each program takes hashicorp/external to be in its own registry.
        self.plugins = project.home / "plugins"
        self.plugins.mkdir()
        for registry in ("registry.terraform.io", "registry.opentofu.org"):
            shutil.copytree(TOOLS / "plugins/registry.terraform.io", self.plugins / registry, copy_function=os.symlink)
        self.env = project.env | {"CHECKPOINT_DISABLE": "1", "PATH": f"{project.home}/bin:{project.env['PATH']}"}

    def set(self, **variables):
        self.env |= {f"TF_VAR_{name}": str(value) for name, value in variables.items()}

    def start(self, command, *args):
        flags = ["-auto-approve"] if command in ("apply", "destroy") else []
        return subprocess.Popen([self.program, command, "-no-color", *flags, *args], cwd=self.project.path,
                                env=self.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, start_new_session=True)

    def run(self, command, *args, status=0):
        process = self.start(command, *args)
        output = process.communicate(timeout=TIMEOUT_S)[0]
        self.printed += output
        assert process.returncode == status, output[-6000:]
        return output

    def init(self):
        """With a plugin folder, nothing is looked for on the network."""
        self.run("init", f"-plugin-dir={self.plugins}")
