"""The real Keystone and Neutron of tests/testbed/openstack, and a relay in front of Neutron."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator
from urllib.parse import urlencode, urlsplit

import yaml

from support.fake_api import FakeApi, Reply, Request

SCRIPT = Path(__file__).resolve().parents[1] / "testbed/openstack"


def send(method: str, url: str, body: bytes | None, headers: dict) -> Reply:
    parts = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        connection.request(method, f"{parts.path}?{parts.query}", body, {"Content-Type": "application/json"} | headers)
        response = connection.getresponse()
        text = response.read().decode()
    is_json = text and "json" in response.headers["Content-Type"]
    token = response.headers["X-Subject-Token"]
    return Reply(response.status, json.loads(text) if is_json else text or None,
                 {"X-Subject-Token": token} if token else {})


class OpenStack:
    """Its own requests are the administrator's, unless they are given another token."""

    def __init__(self, folder: Path, keystone: str, neutron: str):
        self.folder, self.keystone, self.neutron = folder, keystone, neutron
        self.clouds_file = folder / "clouds.yaml"
        self.clouds = yaml.safe_load(self.clouds_file.read_text())["clouds"]
        self.password = self.clouds["test"]["auth"]["password"]
        self._token = self.login("admin")

    def login(self, name: str) -> str:
        named = {"name": name, "domain": {"id": "default"}}
        identity = {"methods": ["password"], "password": {"user": named | {"password": self.password}}}
        body = json.dumps({"auth": {"identity": identity, "scope": {"project": named}}}).encode()
        return send("POST", f"{self.keystone}/auth/tokens", body, {}).headers["X-Subject-Token"]

    def ask(self, method: str, path: str, body: Any = None, token: str | None = None) -> Any:
        reply = send(method, f"{self.neutron}/v2.0{path}", body and json.dumps(body).encode(),
                     {"X-Auth-Token": token or self._token})
        assert reply.status < 300, reply
        return reply.body

    def named(self, collection: str, name: str) -> list[dict]:
        """The first page of them."""
        return self.ask("GET", f"/{collection}?{urlencode({'name': name})}")[collection]

    def revoke(self, token: str) -> None:
        headers = {"X-Auth-Token": self._token, "X-Subject-Token": token}
        assert send("DELETE", f"{self.keystone}/auth/tokens", None, headers).status == 204

    @property
    def writes(self) -> list[str]:
        """From Neutron's own log. It serves in turn, so after one more request all before it are there."""
        send("GET", f"{self.neutron}/", None, {})
        return re.findall(r'"((?:POST|PUT|DELETE) /\S*?)\?? HTTP', (self.folder / "neutron.log").read_text())


@contextlib.contextmanager
def running(page_limit: int) -> Iterator[OpenStack]:
    with tempfile.TemporaryDirectory(prefix="testbed-") as scratch:
        try:
            up = subprocess.run([SCRIPT, "up", scratch], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                                env=os.environ | {"PAGE_LIMIT": str(page_limit)}, check=True)
            yield OpenStack(Path(scratch), **dict(line.split() for line in up.stdout.splitlines()))
        finally:
            subprocess.run([SCRIPT, "down", scratch], stdin=subprocess.DEVNULL, check=True)


class Relay(FakeApi):
    """Passes requests on to the real Neutron, so that a test can lose a reply or act between two of them."""

    def __init__(self, cloud: OpenStack):
        super().__init__()
        self.cloud = cloud

    def serve(self, request: Request) -> Reply:
        url = f"{self.cloud.neutron}{request.path}?{urlencode(request.query, doseq=True)}"
        return send(request.method, url, request.body or None, dict(request.headers))
