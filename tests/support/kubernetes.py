"""A real Kubernetes API server from tests/testbed/kube-apiserver. No controller or kubelet runs."""

import contextlib
import functools
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

SCRIPT = Path(__file__).resolve().parents[1] / "testbed/kube-apiserver"


def script(*args: str | Path) -> str:
    return subprocess.run([SCRIPT, *args], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          check=True).stdout.strip()


@functools.cache
def tools() -> Path:
    """The folder of etcd, kube-apiserver and kubectl, which are installed if need be."""
    return Path(script("tools"))


def definition(kind: str, group: str) -> dict:
    """A CRD without a schema."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                     "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}]}}


@dataclass
class ApiServer:
    """`folder` holds ca.crt, admin.crt, admin.key, admin.token and nobody.token."""

    folder: Path

    @property
    def kubeconfig(self) -> Path:
        """Its contexts are `cert` and `token`, both administrators, and `nobody`."""
        return self.folder / "kubeconfig"

    @property
    def url(self) -> str:
        return (self.folder / "url").read_text().strip()

    def kubectl(self, *args: str | Path, stdin: str = "", kubeconfig: Path | None = None) -> str:
        """The output of a kubectl command that must succeed."""
        done = subprocess.run([tools() / "kubectl", "--kubeconfig", kubeconfig or self.kubeconfig, "--cache-dir",
                               self.folder / "kubectl-cache", *args], input=stdin, capture_output=True, text=True,
                              env={}, timeout=120, check=False)
        assert done.returncode == 0, f"kubectl {args}: exit status {done.returncode}\n{done.stdout}{done.stderr}"
        return done.stdout

    def get(self, *args: str) -> dict | None:
        """get("secret", "x", "-n", "default"), or None if there is no such object."""
        return json.loads(self.kubectl("get", *args, "-o", "json", "--ignore-not-found") or "null")


@contextlib.contextmanager
def api_server() -> Iterator[ApiServer]:
    """It listens on loopback, takes seconds to start and 300 MB of memory: share one."""
    with tempfile.TemporaryDirectory(prefix="kube-apiserver-") as folder:
        try:
            script("up", folder)
            yield ApiServer(Path(folder))
        finally:
            script("down", folder)
