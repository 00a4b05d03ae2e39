"""A web server, which is also a proxy, whose answer is described by the query of each request.

    /any/path?status=404&body=text&h-Name=value

Without `body` it answers with the request as JSON. `size=N` gives N seeded bytes, `gzip` compresses them,
`login` demands credentials, `fresh` answers If-Modified-Since with 304, `cut` ends the body early, `drop`
closes without an answer, and `hang` never answers.
"""

import contextlib
import gzip
import http.server
import json
import random
import ssl
import subprocess
import threading
from pathlib import Path
from typing import Iterator
from urllib.parse import parse_qsl, urlencode, urlsplit

from support.project import Project


def noise(size: int) -> bytes:
    return random.Random(size).randbytes(size)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        asked = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = {"method": self.command, "path": self.path.partition("?")[0], "body": sent.decode("latin-1"),
                   "headers": {name.lower(): value for name, value in self.headers.items()}}
        self.server.requests.append(request)
        if "hang" in asked:
            self.rfile.read()
        self.close_connection |= bool(asked.keys() & {"hang", "drop", "cut"})
        if not asked.keys() & {"hang", "drop"}:
            self.reply(asked, request)

    def reply(self, asked, request):
        status = int(asked.get("status", 200))
        headers = {name[2:]: value for name, value in asked.items() if name.startswith("h-")}
        if "size" in asked or "body" in asked:
            body = noise(int(asked["size"])) if "size" in asked else asked["body"].encode()
        else:
            body, headers["Content-Type"] = json.dumps(request).encode(), "application/json"
        if "gzip" in asked:
            body, headers["Content-Encoding"] = gzip.compress(body, mtime=0), "gzip"
        if "login" in asked and "Authorization" not in self.headers:
            status, body, headers = 401, b"who?", {"WWW-Authenticate": 'Basic realm="test"'}
        if "fresh" in asked and "If-Modified-Since" in self.headers:
            status, body = 304, b""
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body) + ("cut" in asked)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


class Web(http.server.ThreadingHTTPServer):
    """`requests` holds all that it was sent."""

    def __init__(self, address: str, tls: ssl.SSLContext | None):
        super().__init__((address, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.requests: list[dict] = []
        self.base = f"{'https' if tls else 'http'}://{address}:{self.server_port}"

    def url(self, path: str = "/", headers: dict[str, str] | None = None, **answer) -> str:
        query = urlencode(answer | {f"h-{name}": value for name, value in (headers or {}).items()})
        return self.base + path + ("?" + query if query else "")

    def redirect(self, to: str, status: int = 302) -> str:
        return self.url("/moved", {"Location": to}, status=status, body="moved")

    def handle_error(self, *_):
        """Clients hang up on purpose."""


@contextlib.contextmanager
def web_server(address: str = "127.0.0.1", tls: ssl.SSLContext | None = None) -> Iterator[Web]:
    with Web(address, tls) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def certificate(folder: Path, name: str, address: str = "127.0.0.1") -> tuple[Path, Path]:
    """A certificate that is its own authority, and its key."""
    paths = folder / f"{name}.crt", folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}", "-days", "2",
                    "-out", paths[0], "-keyout", paths[1]], check=True, capture_output=True)
    return paths


def tls_context(own: tuple[Path, Path], client: Path | None = None) -> ssl.SSLContext:
    """With `client`, only that certificate is let in."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*own)
    if client:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(client)
    return context


def outcomes(project: Project, inventory: str | Path = "hosts", **tasks: dict) -> dict[str, dict]:
    """Play these tasks, which may fail, on one host. Returns what each registered."""
    steps = [task | {"register": f"r_{name}", "ignore_errors": True} for name, task in tasks.items()]
    gathered = ", ".join(f"r_{name}" for name in tasks)
    steps.append({"copy": {"content": "{{ [" + gathered + "] | to_json }}", "dest": f"{project.path}/outcomes"},
                  "delegate_to": "localhost"})
    project.write("site.yml", json.dumps([{"hosts": "all", "gather_facts": False, "tasks": steps}]))
    project.play(inventory=inventory, status=0)
    return dict(zip(tasks, json.loads(project.read("outcomes"))))
