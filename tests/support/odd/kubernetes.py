"""Recipes for Kubernetes. <kube> is a Witness in front of a real API server."""

import http.client
import ssl
from dataclasses import replace
from urllib.parse import urlencode, urlsplit

from support.fake_api import FakeApi, Reply
from support.kubernetes import ApiServer
from support.odd.text import Recipe, Use
from support.odd.uses import A_PEM, SELECTS, UNUSED, in_url

KUBECONFIG = {"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
              "clusters": [{"name": "a", "cluster": {"server": "<kube>"}}]}
WITH_CONTEXT = KUBECONFIG | {"contexts": [{"name": "<odd>", "context": {"cluster": "a"}}]}
ACCESS = {"context": Use(beside={"kubeconfig": WITH_CONTEXT}, leaves_trace=False),
          "kubeconfig": Use(setup='cp kubeconfig "$odd"'), "host": in_url("<kube>/<odd>"),
          "username": Use(beside={"password": "word"}), "password": Use(beside={"username": "ann"}),
          "ca_cert": A_PEM, "client_cert": Use(beside={"client_key": "pem"}, setup=A_PEM.setup),
          "client_key": Use(beside={"client_cert": "pem"}, setup=A_PEM.setup),
          "proxy": in_url("<kube>/<odd>", leaves_trace=False), "no_proxy": SELECTS,
          "impersonate_groups": Use(beside={"impersonate_user": "ann"}),
          "wait_condition.type wait_condition.reason":
              Use(beside={"wait_condition": {"type": "A"}}, leaves_trace=False)}
MAP = {"host": "<kube>", "kind": "ConfigMap", "namespace": "default", "name": "<own>"}
A_MAP = Use(setup='echo "data: {a: b}" >"$odd"')
ARP = {"version": "v0.8.10", "address": "192.0.2.10", "interface": "eth0"}
STATIC_POD = ARP | {"dest": "<own>/vip.yaml", "super_admin": "never"}
BGP = {"mode": "bgp", "bgp_router_id": "192.0.2.2", "bgp_peers": [{"address": "192.0.2.1", "as": 65001}]}
FROM_API = {"mode": "bgp", "equinix_project_id": "lab", "equinix_token": "word"}
DAEMONS = {"kind": "daemonset", "dest": None, "super_admin": None, "control_plane": True, "host": "<kube>"}

RECIPES = [
    Recipe("k8s", MAP, tidy=str.strip, uses=ACCESS | {
        "resource_definition": Use({"data": {"a": "<odd>"}}), "src template": A_MAP,
        "generate_name": Use(beside={"name": None}), "validate.version": UNUSED,
        "hidden_fields label_selectors": SELECTS,
        "server_side_apply.field_manager": Use(beside={"apply": True}),
        "delete_options.preconditions.resourceVersion delete_options.preconditions.uid":
            Use(beside={"state": "absent", "kind": "Namespace", "name": "kube-node-lease", "namespace": None})}),
    Recipe("k8s_info", MAP | {"name": None}, ACCESS | {"kind hidden_fields": SELECTS}, tidy=str.strip),
    Recipe("kube_vip", STATIC_POD, {
        name: replace(use, beside=DAEMONS | use.beside, slow=True)
        for name, use in (ACCESS | {"api_key impersonate_user": Use()}).items()} | {
        "dest": Use("<own>/<odd>"),
        "bgp_peers.address bgp_peers.password bgp_router_id bgp_source_ip bgp_source_interface": Use(beside=BGP),
        "bgp_router_interface": Use(beside=BGP | {"bgp_router_id": None}),
        "bgp_annotation": Use(beside={"mode": "bgp"}), "equinix_project_id equinix_token": Use(beside=FROM_API),
        "equinix_secret": Use(beside=DAEMONS | {"mode": "bgp"})}, tidy=lambda text: text.replace("$$", "$").strip()),
]


class Witness(FakeApi):
    """Notes each request, and passes it on as the administrator."""

    def __init__(self, server: ApiServer):
        super().__init__()
        self._token = (server.folder / "admin.token").read_text().strip()
        self._next = http.client.HTTPSConnection(urlsplit(server.url).netloc,
                                                 context=ssl.create_default_context(cafile=server.folder / "ca.crt"))

    def serve(self, request):
        headers = {name: request.headers[name] for name in ("Accept", "Content-Type") if name in request.headers}
        self._next.request(request.method, f"{request.path}?{urlencode(request.query, doseq=True)}", request.body,
                           headers | {"Authorization": f"Bearer {self._token}"})
        reply = self._next.getresponse()
        return Reply(reply.status, reply.read().decode(), {"Content-Type": reply.headers["Content-Type"]})
