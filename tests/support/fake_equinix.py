"""A fake of Equinix Metal's API, with the traps of the real one."""

import hashlib
import random
import uuid

from support.fake_api import FakeApi, Reply, Request, route

TOKEN = "metal-token-5f1c"


def link(collection: str, item_id: str) -> dict:
    return {"href": f"/metal/v1/{collection}/{item_id}"}


def invalid(text: str) -> Reply:
    return Reply(422, {"errors": [text]})


def public(item: dict) -> dict:
    """The fake's own notes start with an underscore."""
    return {key: value for key, value in item.items() if not key.startswith("_")}


def only(body: dict, names: str) -> dict:
    """Unknown fields are ignored without a word."""
    return {name: body[name] for name in names.split() if name in body}


def _code(metro: str) -> str:
    """Only ASCII has a case here."""
    return metro.encode().lower().decode()


def require(body: dict, names: str) -> None:
    if missing := [name for name in names.split() if not body.get(name)]:
        raise Reply(422, {"errors": [f"{name} is required" for name in missing]})


class FakeEquinix(FakeApi):
    """Its tables map ids to objects. Devices and reservations move on by one state each time they are read."""

    prefix = "/metal/v1"

    def __init__(self, **options):
        super().__init__(**options)
        self.projects, self.bgp_configs, self.keys, self.ips, self.devices, self.sessions = {}, {}, {}, {}, {}, {}
        self.organization = str(uuid.UUID(int=1))
        self.max_page_size = 20
        self.read_only = False
        self.device_states = ["queued", "provisioning", "provisioning", "active"]
        self.removal_states = ["deprovisioning", "deprovisioning", "deleted"]
        self.deleted_status = 403
        self.ip_states = ["created"]
        self.addresses: dict[str, tuple[str, str]] = {}  # public and private, by hostname; else made up
        self._random = random.Random(1)

    @property
    def arguments(self) -> dict:
        return {"api_url": self.url, "api_token": TOKEN, "poll_interval": 0.002}

    @property
    def environment(self) -> dict[str, str]:
        return {"METAL_API_URL": self.url, "METAL_AUTH_TOKEN": TOKEN}

    def admit(self, request):
        if request.headers["X-Auth-Token"] != TOKEN:
            raise Reply(401, {"error": "Invalid authentication token"})
        if self.read_only and request.method != "GET":
            raise Reply(403, {"errors": ["This key is read-only"]})

    def _add(self, table: dict, item: dict) -> dict:
        item["id"] = str(uuid.UUID(int=self._random.getrandbits(128)))
        table[item["id"]] = item
        return item

    def _get(self, table: dict, item_id: str) -> dict:
        if item_id not in table:
            raise Reply(404, {"errors": ["Not found"]})
        return table[item_id]

    def _page(self, request: Request, key: str, items: list[dict], default_size: int = 10) -> dict:
        size = min(int(request.parameter("per_page", default_size)), self.max_page_size)
        page, last = int(request.parameter("page", 1)), max(1, -(-len(items) // size))
        following = {"href": f"{request.path}?page={page + 1}"} if page < last else None
        return {key: [public(item) for item in items[(page - 1) * size:page * size]],
                "meta": {"total": len(items), "current_page": page, "last_page": last, "next": following}}

    @staticmethod
    def _advance(item: dict) -> dict:
        if item.get("_states"):
            item["state"] = item["_states"].pop(0)
        return item

    # Projects

    def add_project(self, name: str, organization_id: str | None = None, bgp: bool = False, **more) -> str:
        project = self._add(self.projects, {
            "name": name, "organization": link("organizations", organization_id or self.organization), "tags": [],
            "customdata": {}, "backend_transfer_enabled": False} | more)
        if bgp:
            self._configure_bgp(project["id"], {"deployment_type": "local", "asn": 65000})
        return project["id"]

    @route("GET", "/projects")
    @route("GET", "/organizations/{}/projects")
    def list_projects(self, request, organization=None):
        return self._page(request, "projects", [
            project for project in self.projects.values() if request.parameter("name", "") in project["name"]
            and (not organization or project["organization"] == link("organizations", organization))])

    @route("POST", "/projects")
    def create_project(self, request):
        require(request.json, "name")
        if len(request.json["name"]) > 80:
            raise invalid("Name is too long")
        fields = only(request.json, "name organization_id tags customdata payment_method_id")
        if "payment_method_id" in fields:
            fields["payment_method"] = link("payment-methods", fields.pop("payment_method_id"))
        return Reply(201, self.projects[self.add_project(**fields)])

    @route("GET", "/projects/{}")
    def read_project(self, request, project_id):
        return self._get(self.projects, project_id)

    @route("PUT", "/projects/{}")
    def update_project(self, request, project_id):
        self._get(self.projects, project_id).update(only(request.json, "name tags customdata backend_transfer_enabled"))
        return self.projects[project_id]

    @route("DELETE", "/projects/{}")
    def delete_project(self, request, project_id):
        if self._devices_of(project_id):
            raise invalid("Cannot delete a project that has devices")
        del self.projects[project_id]
        self.keys = {key_id: key for key_id, key in self.keys.items() if key["_project"] != project_id}
        return Reply(204)

    def _configure_bgp(self, project_id: str, body: dict) -> None:
        self.bgp_configs[project_id] = {"id": f"bgp-{project_id}", "md5": None, "max_prefix": 10,
                                        "status": "enabled" if body["deployment_type"] == "local" else "requested"
                                        } | only(body, "deployment_type asn md5")

    @route("GET", "/projects/{}/bgp-config")
    def read_bgp_config(self, request, project_id):
        self._get(self.projects, project_id)
        return self.bgp_configs.get(project_id, {})

    @route("POST", "/projects/{}/bgp-configs")
    def write_bgp_config(self, request, project_id):
        self._get(self.projects, project_id)
        require(request.json, "deployment_type asn")
        self._configure_bgp(project_id, request.json)
        return Reply(204)

    # SSH keys

    def add_key(self, label: str, key: str, project_id: str | None = None, tags=()) -> str:
        fingerprint = hashlib.md5(key.encode()).digest().hex(":")
        return self._add(self.keys, {"label": label, "key": key, "tags": list(tags), "fingerprint": fingerprint,
                                     "_project": project_id})["id"]

    @route("GET", "/ssh-keys")
    @route("GET", "/projects/{}/ssh-keys")
    def list_keys(self, request, project_id=None):
        if project_id:
            self._get(self.projects, project_id)
        return {"ssh_keys": [public(key) for key in self.keys.values() if key["_project"] == project_id]}

    @route("POST", "/ssh-keys")
    @route("POST", "/projects/{}/ssh-keys")
    def create_key(self, request, project_id=None):
        require(request.json, "label key")
        known = [key["key"].split()[:2] for key in self.list_keys(request, project_id)["ssh_keys"]]
        if request.json["key"].split()[:2] in known:
            raise invalid("Key already exists")
        key_id = self.add_key(project_id=project_id, **only(request.json, "label key tags"))
        return Reply(201, public(self.keys[key_id]))

    @route("GET", "/ssh-keys/{}")
    def read_key(self, request, key_id):
        return public(self._get(self.keys, key_id))

    @route("PUT", "/ssh-keys/{}")
    def update_key(self, request, key_id):
        self._get(self.keys, key_id).update(only(request.json, "label key tags"))
        return public(self.keys[key_id])

    @route("DELETE", "/ssh-keys/{}")
    def delete_key(self, request, key_id):
        del self.keys[self._get(self.keys, key_id)["id"]]
        return Reply(204)

    # IP reservations

    def add_ip(self, project_id: str, type: str = "public_ipv4", quantity: int = 1, metro: str | None = "ny",
               **more) -> str:
        network, states = f"198.51.{100 + len(self.ips)}.0", list(self.ip_states)
        return self._add(self.ips, {
            "type": type, "cidr": 33 - quantity.bit_length(), "network": network, "address": network,
            "gateway": network, "netmask": "255.255.255.255", "address_family": 4, "public": True,
            "management": False, "metro": metro and {"code": _code(metro)}, "details": None, "tags": [],
            "assignments": [], "project": link("projects", project_id), "state": states.pop(0), "_states": states,
        } | more)["id"]

    @route("GET", "/projects/{}/ips")
    def list_ips(self, request, project_id):
        self._get(self.projects, project_id)
        return self._page(request, "ip_addresses", [
            self._advance(ip) for ip in self.ips.values() if ip["project"] == link("projects", project_id)
            and ip["type"] in request.query.get("types", [ip["type"]])], default_size=250)

    @route("POST", "/projects/{}/ips")
    def create_ip(self, request, project_id):
        self._get(self.projects, project_id)
        body = request.json
        require(body, "type quantity" + (" metro" if body.get("type") == "public_ipv4" else ""))
        is_global = body["type"] == "global_ipv4"
        if body["quantity"].bit_count() != 1 or body["quantity"] > (4 if is_global else 256):
            raise invalid("Quantity is not valid")
        if is_global and "metro" in body:
            raise invalid("A global block has no metro")
        if body.get("fail_on_approval_required") and self.ip_states[0] == "pending":
            raise invalid("The request needs approval")
        ip_id = self.add_ip(project_id, **{"metro": None} | only(body, "type quantity metro details tags customdata"))
        return Reply(201, public(self.ips[ip_id]))

    @route("GET", "/ips/{}")
    def read_ip(self, request, ip_id):
        return public(self._advance(self._get(self.ips, ip_id)))

    @route("PATCH", "/ips/{}")
    def update_ip(self, request, ip_id):
        self._get(self.ips, ip_id).update(only(request.json, "details tags customdata"))
        return public(self.ips[ip_id])

    @route("DELETE", "/ips/{}")
    def delete_ip(self, request, ip_id):
        del self.ips[self._get(self.ips, ip_id)["id"]]
        return Reply(204)

    # Devices

    def add_device(self, project_id: str, hostname: str, metro: str = "ny", plan: str = "c3.small.x86",
                   operating_system: str = "ubuntu_20_04", states=("active",), **more) -> str:
        device = self._add(self.devices, {
            "hostname": hostname, "metro": {"code": _code(metro)}, "plan": {"slug": plan}, "tags": [],
            "operating_system": {"slug": operating_system}, "project": link("projects", project_id), "userdata": "",
            "description": None, "billing_cycle": "hourly", "locked": False, "ip_addresses": [],
            "root_password": "root-password-77", "_states": list(states), "_number": len(self.devices)} | more)
        return self._advance_device(device)["id"]

    def _advance_device(self, device: dict) -> dict:
        if self._advance(device)["state"] == "active" and not device["ip_addresses"]:
            n = 2 * device["_number"] + 1
            outer, inner = self.addresses.get(device["hostname"], (f"192.0.2.{n}", f"10.8.0.{n}"))
            device["ip_addresses"] = [
                {"address": address, "gateway": gateway, "network": gateway, "cidr": 31, "address_family": family,
                 "public": is_public, "management": management}
                for address, gateway, family, is_public, management in [
                    ("203.0.113.9", "203.0.113.8", 4, True, False), (outer, f"192.0.2.{n - 1}", 4, True, True),
                    (inner, f"10.8.0.{n - 1}", 4, False, True), (f"2001:db8::{n}", "2001:db8::", 6, True, True)]]
        self._random.shuffle(device["ip_addresses"])
        return device

    def _devices_of(self, project_id: str) -> list[dict]:
        self._get(self.projects, project_id)
        return [device for device in self.devices.values()
                if device["project"] == link("projects", project_id) and device["state"] != "deleted"]

    def _device(self, device_id: str) -> dict:
        if self._get(self.devices, device_id)["state"] == "deleted":
            raise Reply(self.deleted_status, {"errors": ["You are not authorized to view this device"]})
        return self.devices[device_id]

    @route("GET", "/projects/{}/devices")
    def list_devices(self, request, project_id):
        return self._page(request, "devices", [self._advance_device(device) for device in self._devices_of(project_id)
                                               if request.parameter("hostname", "") in device["hostname"]])

    @route("POST", "/projects/{}/devices")
    def create_device(self, request, project_id):
        self._get(self.projects, project_id)
        require(request.json, "plan operating_system" + " metro" * ("facility" not in request.json))
        if not request.json.get("no_ssh_keys") and not any(
                key["_project"] in (None, project_id) for key in self.keys.values()):
            raise invalid("must have at least one SSH key")
        fields = only(request.json, "hostname metro plan operating_system description userdata billing_cycle tags "
                                    "locked customdata ipxe_script_url")
        if "facility" in request.json:
            fields["facility"] = {"code": request.json["facility"]}
        device_id = self.add_device(project_id, states=self.device_states, **fields)
        return Reply(201, public(self.devices[device_id]))

    @route("GET", "/devices/{}")
    def read_device(self, request, device_id):
        return public(self._advance_device(self._device(device_id)))

    @route("PUT", "/devices/{}")
    def update_device(self, request, device_id):
        self._device(device_id).update(only(request.json, "hostname description tags userdata locked billing_cycle"))
        return public(self.devices[device_id])

    @route("DELETE", "/devices/{}")
    def delete_device(self, request, device_id):
        device = self._device(device_id)
        if device["locked"]:
            raise invalid("Cannot delete a locked device")
        if device["state"] in ("queued", "provisioning"):
            raise invalid("Cannot delete a device while it is provisioning")
        device["_states"] = list(self.removal_states)
        self._advance(device)
        return Reply(204)

    # BGP sessions

    @route("GET", "/devices/{}/bgp/sessions")
    def list_sessions(self, request, device_id):
        self._device(device_id)
        return {"bgp_sessions": [session for session in self.sessions.values()
                                 if session["device"] == link("devices", device_id)]}

    @route("POST", "/devices/{}/bgp/sessions")
    def create_session(self, request, device_id):
        if self._device(device_id)["project"]["href"].rpartition("/")[2] not in self.bgp_configs:
            raise invalid("BGP is not enabled for the project")
        require(request.json, "address_family")
        if any(session["address_family"] == request.json["address_family"]
               for session in self.list_sessions(request, device_id)["bgp_sessions"]):
            raise invalid("Device already has session")
        return Reply(201, self._add(self.sessions, {
            "default_route": False, "device": link("devices", device_id), "learned_routes": [], "status": "unknown",
        } | only(request.json, "address_family default_route")))

    @route("GET", "/bgp/sessions/{}")
    def read_session(self, request, session_id):
        return self._get(self.sessions, session_id)

    @route("PUT", "/bgp/sessions/{}")
    def update_session(self, request, session_id):
        self._get(self.sessions, session_id).update(only(request.json, "default_route"))
        return Reply(200)

    @route("DELETE", "/bgp/sessions/{}")
    def delete_session(self, request, session_id):
        del self.sessions[self._get(self.sessions, session_id)["id"]]
        return Reply(204)

    @route("GET", "/devices/{}/bgp/neighbors")
    def list_neighbors(self, request, device_id):
        private = [ip["address"] for ip in self._device(device_id)["ip_addresses"] if not ip["public"]]
        config = self.bgp_configs.get(self.devices[device_id]["project"]["href"].rpartition("/")[2], {})
        return {"bgp_neighbors": [
            {"address_family": int(session["address_family"][-1]), "customer_as": config["asn"],
             "customer_ip": private[0] if private else None, "peer_as": 65530, "multihop": True,
             "peer_ips": ["169.254.255.1", "169.254.255.2"], "md5_enabled": bool(config["md5"]),
             "md5_password": config["md5"], "routes_in": [], "routes_out": []}
            for session in self.list_sessions(request, device_id)["bgp_sessions"]]}
