"""A fake of Google Cloud: four servers, one for each host, around one project.

    with FakeGoogle() as google:
        google.iam.fail("POST .*/keys", refusal(503, "UNAVAILABLE", "try later"))
"""

import base64
import contextlib
import copy
import functools
import hashlib
import itertools
import json
import re
import subprocess
import time

from support.fake_api import FakeApi, Reply, route

PROJECT, NUMBER = "demo-lab", "42"
USAGE, IAM, MANAGER = (f"{name}.googleapis.com" for name in ("serviceusage", "iam", "cloudresourcemanager"))
SCOPE = "https://www.googleapis.com/auth/cloud-platform"
USER = {"type": "authorized_user", "client_id": "gcloud.apps", "client_secret": "client-secret-1",
        "refresh_token": "1//refresh+token"}
NO_OP = "operations/noop.DONE_OPERATION"
SHA256_PREFIX = bytes.fromhex("3031300d060960864801650304020105000420")


def refusal(code: int, status: str, message: str, **more) -> Reply:
    return Reply(code, {"error": {"code": code, "message": message, "status": status} | more})


def email_of(account_id: str) -> str:
    return f"{account_id}@{PROJECT}.iam.gserviceaccount.com"


def openssl(*arguments: str, stdin: str = "") -> str:
    return subprocess.run(["openssl", *arguments], input=stdin, text=True, check=True, capture_output=True).stdout


@functools.cache
def rsa_key() -> tuple[str, int]:
    """In PKCS#8, with its modulus. All keys of the fake share it, and it is short so as to be made quickly."""
    pem = openssl("genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:1024")
    return pem, int(openssl("rsa", "-noout", "-modulus", stdin=pem).split("=")[1], 16)


def _signed_by_us(text: str, signature: bytes) -> bool:
    digest = SHA256_PREFIX + hashlib.sha256(text.encode()).digest()
    padded = b"\1".ljust(len(signature) - len(digest) - 2, b"\xff") + b"\0" + digest
    return pow(int.from_bytes(signature, "big"), 65537, rsa_key()[1]) == int.from_bytes(padded, "big")


def _sparse(fields: dict) -> dict:
    return {name: value for name, value in fields.items() if value}


class Tokens(FakeApi):
    def __init__(self):
        super().__init__()
        self.valid: set[str] = set()
        self.issued = 0
        self.signers: dict[str, str] = {}  # the email of each key id

    def is_write(self, request):
        return False

    def issue(self) -> str:
        self.issued += 1
        self.valid.add(token := f"google-token-{self.issued}")
        return token

    def key_file(self, email: str, key_id: str) -> dict:
        self.signers[key_id] = email
        return {"type": "service_account", "project_id": PROJECT, "private_key_id": key_id,
                "private_key": rsa_key()[0], "client_email": email, "client_id": "1", "token_uri": self.url + "/token"}

    def _accepts(self, assertion: str) -> bool:
        assert re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", assertion), "not base64url without padding"
        header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in assertion.split("."))
        header, claims = json.loads(header), json.loads(claims)
        start, end, key_id = claims.pop("iat"), claims.pop("exp"), header.pop("kid")
        return (_signed_by_us(assertion.rpartition(".")[0], signature) and header == {"alg": "RS256", "typ": "JWT"}
                and type(start) is type(end) is int and start - 60 < time.time() < end <= start + 3600
                and SCOPE in claims.pop("scope").split(" ")
                and claims == {"iss": self.signers.get(key_id), "aud": "https://oauth2.googleapis.com/token"})

    @route("POST", "/token")
    def exchange(self, request):
        form = {name: values[0] for name, values in request.form.items()}
        if form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer":
            accepted = self._accepts(form["assertion"])
        else:
            accepted = form.pop("grant_type") == "refresh_token" and form | {"type": "authorized_user"} == USER
        if not accepted:
            return Reply(400, {"error": "invalid_grant", "error_description": "the grant was rejected"})
        return {"access_token": self.issue(), "expires_in": 3599, "token_type": "Bearer"}


class _Api(FakeApi):
    prefix = "/v1"
    name = ""

    def __init__(self, google: "FakeGoogle"):
        super().__init__()
        self.google = google
        self.ids = itertools.count(1)

    def admit(self, request):
        if (request.headers["Authorization"] or "").removeprefix("Bearer ") not in self.google.tokens.valid:
            raise refusal(401, "UNAUTHENTICATED", "the token is not valid")
        if self.name not in self.google.usage.enabled:
            detail = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "SERVICE_DISABLED"}
            raise refusal(403, "PERMISSION_DENIED", f"{self.name} is not enabled", details=[detail])
        if not re.match(f"/operations/|/projects/{PROJECT}[/:]", request.path):
            raise refusal(403, "PERMISSION_DENIED", "the caller does not have permission")


class ServiceUsage(_Api):
    name = USAGE

    def __init__(self, google):
        super().__init__(google)
        self.enabled = {USAGE, IAM, MANAGER}
        self.needs: dict[str, str] = {}  # the API that an API depends on
        self.errors: list[dict] = []  # with which the next operations end
        self.polls = 2  # for which an operation runs
        self._operations: dict[str, list] = {}
        self._old_lists: list[set] = []

    def _service(self, api):
        return {"name": f"projects/{NUMBER}/services/{api}", "parent": f"projects/{NUMBER}", "config": {"name": api},
                "state": "ENABLED" if api in self.enabled else "DISABLED"}

    def _start(self, on=(), off=()):
        if not off and self.enabled >= set(on):
            return {"name": NO_OP}
        name = f"acf.p2-{NUMBER}-a{next(self.ids)}"
        self._operations[name] = [self.polls, set(on), set(off)]
        return {"name": f"operations/{name}"}

    @route("GET", "/operations/{}")
    def poll(self, request, name):
        if name not in self._operations:
            raise refusal(400, "INVALID_ARGUMENT", "no such operation")
        operation, reply = self._operations[name], {"name": f"operations/{name}"}
        operation[0] -= 1
        if operation[0] >= 0:
            return reply
        if self.errors:
            return reply | {"done": True, "error": self.errors.pop(0)}
        self._old_lists = [self.enabled] * 2
        self.enabled = (self.enabled | operation[1]) - operation[2]
        return reply | {"done": True, "response": {}}

    @route("GET", "/projects/{}/services/{}")
    def read(self, request, project, api):
        return self._service(api)

    @route("GET", "/projects/{}/services")
    def list_enabled(self, request, project):
        assert request.parameter("filter") == "state:ENABLED" and int(request.parameter("pageSize", 50)) <= 200
        names = sorted(self._old_lists[0] if self._old_lists else self.enabled)
        start = int(request.parameter("pageToken", "at+0").removeprefix("at+"))
        more = start + 4 < len(names)
        if self._old_lists and not more:
            self._old_lists.pop()
        return _sparse({"services": [self._service(api) | {"state": "ENABLED"} for api in names[start:start + 4]],
                        "nextPageToken": more and f"at+{start + 4}"})

    @route("POST", "/projects/{}/services/{}:enable")
    def enable(self, request, project, api):
        assert request.json == {}
        return self._start(on=[api])

    @route("POST", "/projects/{}/services:batchEnable")
    def enable_batch(self, request, project):
        if not 2 <= len(request.json["serviceIds"]) <= 20:
            raise refusal(400, "INVALID_ARGUMENT", "a batch has 2 to 20 services")
        return self._start(on=request.json["serviceIds"])

    @route("POST", "/projects/{}/services/{}:disable")
    def disable(self, request, project, api):
        dependants = [other for other in self.enabled if self.needs.get(other) == api]
        if api not in self.enabled:
            raise refusal(400, "FAILED_PRECONDITION", f"{api} is not enabled")
        if dependants and not request.json["disableDependentServices"]:
            raise refusal(400, "FAILED_PRECONDITION", f"{dependants[0]} depends on {api}")
        return self._start(off=[api, *dependants])


class Iam(_Api):
    name = IAM

    def __init__(self, google):
        super().__init__(google)
        self.accounts: dict[str, dict] = {}  # by email
        self.keys: dict[str, dict[str, dict]] = {}  # the user's, by email and id
        self.keys_banned = False
        self._hidden: dict[tuple[str, str], int] = {}

    def add_account(self, account_id: str, **fields) -> dict:
        email = email_of(account_id)
        self.keys[email] = {}
        self.accounts[email] = {"name": f"projects/{PROJECT}/serviceAccounts/{email}", "projectId": PROJECT,
                                "uniqueId": str(10**20 + next(self.ids)), "email": email} | fields
        return self.accounts[email]

    def add_key(self, email: str, algorithm: str = "KEY_ALG_RSA_2048") -> str:
        key_id = f"key{next(self.ids):04}"
        self.keys[email][key_id] = {"name": f"{self.accounts[email]['name']}/keys/{key_id}", "keyType": "USER_MANAGED",
                                    "keyAlgorithm": algorithm, "validBeforeTime": "9999-12-31T23:59:59Z"}
        return key_id

    def hides(self, name: str, use: str) -> bool:
        """What is new is hidden from its first two uses of each kind."""
        self._hidden[name, use] = self._hidden.get((name, use), 0) - 1
        return self._hidden[name, use] >= 0

    def _account(self, email, use=""):
        if self.hides(email, use) and self._hidden[email, use] == 0:
            raise refusal(403, "PERMISSION_DENIED", "permission is denied, or it may not exist")
        if email not in self.accounts or self._hidden[email, use] > 0:
            raise refusal(404, "NOT_FOUND", "unknown service account")
        return self.accounts[email]

    @route("GET", "/projects/{}/serviceAccounts/{}")
    def read(self, request, project, email):
        return _sparse(self._account(email, "get"))

    @route("POST", "/projects/{}/serviceAccounts")
    def create(self, request, project):
        account_id = request.json["accountId"]
        if not re.fullmatch("[a-z][-a-z0-9]{4,28}[a-z0-9]", account_id):
            raise refusal(400, "INVALID_ARGUMENT", "the account id is not valid")
        if email_of(account_id) in self.accounts:
            raise refusal(409, "ALREADY_EXISTS", "the account already exists")
        self._hidden |= {(email_of(account_id), use): 2 for use in ("get", "list keys", "add key", "policy")}
        return _sparse(self.add_account(account_id, **request.json["serviceAccount"]))

    @route("PATCH", "/projects/{}/serviceAccounts/{}")
    def patch(self, request, project, email):
        changes = {name: request.json["serviceAccount"].get(name) for name in request.json["updateMask"].split(",")}
        assert set(changes) <= {"displayName", "description"}
        self._account(email).update(changes)
        return _sparse(changes)

    @route("DELETE", "/projects/{}/serviceAccounts/{}")
    def delete(self, request, project, email):
        member, unique_id = f"serviceAccount:{email}", self._account(email)["uniqueId"]
        del self.accounts[email], self.keys[email]
        for binding in self.google.manager.policy["bindings"]:
            binding["members"] = [f"deleted:{m}?uid={unique_id}" if m == member else m for m in binding["members"]]
        return {}

    @route("GET", "/projects/{}/serviceAccounts/{}/keys")
    def list_keys(self, request, project, email):
        name = self._account(email, "list keys")["name"]
        keys = [key for key_id, key in self.keys[email].items() if not self.hides(key_id, "list")]
        if request.parameter("keyTypes") != "USER_MANAGED":
            keys.append({"name": f"{name}/keys/system", "keyType": "SYSTEM_MANAGED"})
        return _sparse({"keys": keys})

    @route("POST", "/projects/{}/serviceAccounts/{}/keys")
    def create_key(self, request, project, email):
        self._account(email, "add key")
        if self.keys_banned:
            raise refusal(400, "FAILED_PRECONDITION", "Key creation is not allowed on this service account.")
        if len(self.keys[email]) >= 10:
            raise refusal(400, "FAILED_PRECONDITION", "Precondition check failed.")
        key_id = self.add_key(email, request.json.get("keyAlgorithm", "KEY_ALG_RSA_2048"))
        self._hidden[key_id, "list"] = 2
        text = json.dumps(self.google.tokens.key_file(email, key_id), indent=2)
        return self.keys[email][key_id] | {"privateKeyData": base64.b64encode(text.encode()).decode()}

    @route("DELETE", "/projects/{}/serviceAccounts/{}/keys/{}")
    def delete_key(self, request, project, email, key_id):
        if not self.keys.get(email, {}).pop(key_id, None):
            raise refusal(403, "PERMISSION_DENIED", "permission is denied, or it may not exist")
        self.google.tokens.signers.pop(key_id, None)
        return {}


class ResourceManager(_Api):
    name = MANAGER
    SEED = {
        "version": 3,
        "auditConfigs": [{"service": "allServices", "auditLogConfigs": [{"logType": "DATA_READ"}]}],
        "bindings": [
            {"role": "roles/owner", "members": ["user:ann@example.com"]},
            {"role": "roles/gkehub.connect", "members": [f"serviceAccount:{email_of('lab-connect')}"],
             "condition": {"title": "weekdays", "expression": "request.time.getDayOfWeek() < 6"}},
            {"role": "roles/gkehub.admin", "futureField": {"kept": True},
             "members": [f"deleted:serviceAccount:{email_of('lab-connect')}?uid=7", "group:ops@example.com"]},
        ],
    }

    def __init__(self, google):
        super().__init__(google)
        self.policy = copy.deepcopy(self.SEED)
        self._touch()

    def _touch(self):
        self.etag = base64.b64encode(b"etag %d" % next(self.ids)).decode()

    def is_write(self, request):
        return request.path.endswith(":setIamPolicy")

    def grant(self, role: str, member: str) -> None:
        """Someone else's write."""
        self.policy["bindings"].append({"role": role, "members": [member]})
        self._touch()

    def roles_of(self, member: str) -> list[str]:
        return sorted(b["role"] for b in self.policy["bindings"] if member in b["members"] and "condition" not in b)

    @route("POST", "/projects/{}:getIamPolicy")
    def read(self, request, project):
        assert request.json == {"options": {"requestedPolicyVersion": 3}}
        for binding in self.policy["bindings"]:
            binding["members"].reverse()
        conditional = any("condition" in binding for binding in self.policy["bindings"])
        return _sparse(self.policy | {"etag": self.etag, "version": 3 if conditional else 1})

    @route("POST", "/projects/{}:setIamPolicy")
    def replace(self, request, project):
        policy, iam = request.json["policy"], self.google.iam
        bindings = policy.get("bindings", [])
        assert set(request.json) == {"policy"} and policy["version"] == 3 and all(b["members"] for b in bindings)
        if policy["etag"] != self.etag:
            raise refusal(409, "ABORTED", "there were concurrent policy changes")
        for member in {m for b in bindings if "condition" not in b for m in b["members"]}:
            kind, _, email = member.partition(":")
            if kind == "serviceAccount" and (email not in iam.accounts or iam.hides(email, "policy")):
                raise refusal(400, "INVALID_ARGUMENT", f"Service account {email} does not exist.")
        self.policy["bindings"] = bindings
        self._touch()
        return _sparse(self.policy | {"etag": self.etag})


class FakeGoogle(contextlib.ExitStack):
    """Service Usage, IAM and Resource Manager start enabled. `key` is an administrator's key file."""

    def __enter__(self):
        self.tokens, self.usage, self.iam, self.manager = self.servers = [
            self.enter_context(server) for server in (Tokens(), ServiceUsage(self), Iam(self), ResourceManager(self))]
        self.key = self.tokens.key_file(email_of("administrator"), "admin-key")
        return self

    @property
    def writes(self) -> list[str]:
        return [write for server in self.servers for write in server.writes]

    @property
    def addresses(self) -> dict:
        return {"token_url": self.tokens.url + "/token", "service_usage_url": self.usage.origin,
                "iam_url": self.iam.origin, "resource_manager_url": self.manager.origin, "poll_interval": 0.001}

    @property
    def arguments(self) -> dict:
        return self.addresses | {"service_account_contents": json.dumps(self.key)}

    @property
    def environment(self) -> dict:
        override = "CLOUDSDK_API_ENDPOINT_OVERRIDES_"
        return {"CLOUDSDK_AUTH_TOKEN_HOST": self.tokens.url + "/token", override + "IAM": self.iam.origin + "/",
                override + "SERVICEUSAGE": self.usage.origin + "/",
                override + "CLOUDRESOURCEMANAGER": self.manager.origin + "/",
                "GCP_SERVICE_ACCOUNT_CONTENTS": json.dumps(self.key)}
