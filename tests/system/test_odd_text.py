"""Odd text through the modules that need a test host or a real API server. support/odd/text.py says how."""

import json
from pathlib import Path

import pytest

from support.fake_api import FakeApi, Reply, make_certificate
from support.kubernetes import api_server
from support.odd import host as recipes, kubernetes, local
from support.odd.text import SHAPES, try_recipes
from support.odd.traces import Site
from support.stand_ins import install_stand_ins
from support.testbed import booted

FIXTURES = Path(__file__).with_name("packages")
KEY = (FIXTURES / "key.asc").read_text()
FINGERPRINT = "EDD5A150B11725703E750D2E6068EF845791DA4D"
FURNITURE = r"""
cd /usr/local
printf '%s\n' '#!/bin/sh' 'case $1 in start) : >"/run/${0##*/}";; status) [ -e "/run/${0##*/}" ];; esac' >init-script
mkdir boot; : >/run/boots
printf '%s\n' '#!/bin/sh' 'echo . >>/run/boots; env echo "$@"' >boot/shutdown
chmod +x init-script boot/shutdown
openssl genpkey -genparam -algorithm DH -pkeyopt group:ffdhe2048 -out dh.pem
git init -q origin; git -C origin -c user.name=prov -c user.email=prov@a.test commit -qm first --allow-empty
mkdir -p /etc/apk /var/apk/offered /var/apk/installed; : >/etc/apk/world; echo 1 >/var/apk/offered/pie
"""


class KeyServer(FakeApi):
    def serve(self, request):
        return Reply(200, {"signing_key_fingerprint": FINGERPRINT} if "+archive" in request.path else KEY)


def furnish(machine):
    machine.sh("printf '#!/bin/sh\\nexit 101\\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d\n"
               "apt-get install -qy --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "
               + " ".join(recipes.PACKAGES))
    install_stand_ins(machine, "/usr/sbin", recipes.STAND_INS)
    for name, path in (("apk", "/usr/sbin/apk"), ("key.asc", "/usr/local/key.asc")):
        machine.sh(f"cat >{path}; chmod +x {path}", (FIXTURES / name).read_text())
    for name in ("make-debs", "make-rpms", "make-wheels"):
        machine.sh("cat >/tmp/fixture; chmod +x /tmp/fixture; /tmp/fixture", (FIXTURES / name).read_text())
    machine.sh(FURNITURE + "apt-get update")


@pytest.fixture(scope="module")
def host():
    with booted(name="odd", packages=recipes.PACKAGES, python=True) as machine:
        furnish(machine)
        yield machine


@pytest.mark.parametrize("group", recipes.GROUPS)
def test_on_a_host(project, host, group):
    with KeyServer(address=host.near_address) as web:
        try_recipes(project, Site(project, host), recipes.GROUPS[group], words={"web": web.url}, servers=[web])


def test_kubernetes(project):
    make_certificate(project.path).rename(project.path / "pem")
    with api_server() as server, kubernetes.Witness(server) as witness:
        project.write("kubeconfig", json.dumps(kubernetes.KUBECONFIG).replace("<kube>", witness.url))
        try_recipes(project, Site(project), kubernetes.RECIPES, words={"kube": witness.url}, servers=[witness])


@pytest.mark.parametrize("group", local.GROUPS)
def test_the_shapes_that_e2e_has_no_time_for(project, group):
    local.try_group(project, group, SHAPES[1:])
