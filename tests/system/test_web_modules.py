"""What web servers' roles need: Apache's modules, password files, DH parameters, ACLs, capabilities and make."""

import pytest

from support.lifecycle import check_change, check_lifecycle
from support.testbed import booted

PACKAGES = ["apache2", "acl", "libcap2-bin", "make", "openssl"]


@pytest.fixture(scope="module")
def host():
    with booted(name="web", packages=PACKAGES) as machine:
        machine.sh("apt-get install -qy --no-install-recommends " + " ".join(PACKAGES))
        yield machine


def play(project, host, tasks, **keywords):
    project.write_tasks(tasks, **keywords)
    return [event["result"] for event in project.play("--output", "json", inventory=host.inventory(), status=0).results]


def test_apache2_module(project, host):
    made = check_lifecycle(project, host, present="- apache2_module: name=rewrite",
                           probe="ls /etc/apache2/mods-enabled",
                           absent="- community.general.apache2_module: name=rewrite state=absent")
    assert "rewrite.load" in made.after
    play(project, host, "- apache2_module: name=mpm_event state=absent ignore_configcheck=true\n"
                        "- apache2_module: name=mpm_prefork ignore_configcheck=true")
    assert "mpm_prefork_module" in host.sh("apache2ctl -M")


@pytest.mark.parametrize("scheme", ["apr_md5_crypt", "bcrypt", "ldap_sha1", "sha512_crypt"])
def test_apache_accepts_the_hash(project, host, scheme):
    path = f"/tmp/{scheme}/users"
    task = f"- htpasswd: {{path: {path}, name: web, password: 'a $(b) longer than sixteen', crypt_scheme: {scheme}}}\n"
    assert [result["changed"] for result in play(project, host, task * 2)] == [True, False]
    host.sh(f"htpasswd -vi {path} web", "a $(b) longer than sixteen")


def test_htpasswd_keeps_other_lines(project, host):
    host.sh("htpasswd -cbm /tmp/users old first; echo '# note' >>/tmp/users")
    task = "- htpasswd: path=/tmp/users "
    assert not play(project, host, task + "name=old password=first")[0]["changed"]
    check_lifecycle(project, host, present=task + "name=new password=hidden", absent=task + "name=new state=absent",
                    probe="cat /tmp/users")
    check_change(project, host, task + "name=old password=second", "htpasswd -vb /tmp/users old second")


def test_openssl_dhparam(project, host):
    task, probe = "- openssl_dhparam: path=/tmp/dh.pem ", "openssl dhparam -in /tmp/dh.pem -text -noout | head -n 1"
    made = check_lifecycle(project, host, present=task + "size=512", absent=task + "state=absent", probe=probe)
    assert "512 bit" in made.after
    host.sh("echo broken >/tmp/dh.pem")
    assert "512 bit" in check_change(project, host, task + "size=512", probe).after


def test_acl(project, host):
    host.sh("mkdir -p '/run/a b/c'")
    task = "- acl: {path: /run/a b, etype: user, entity: www-data, default: true, recursive: true, %s}"
    made = check_change(project, host, task % "permissions: rX, state: present", "getfacl -pR '/run/a b'")
    assert made.after.count("default:user:www-data:r-x") == 2
    assert "user:www-data:r-x" in made.run.results[0]["result"]["acl"]
    assert "www-data" not in check_change(project, host, task % "state: absent", "getfacl -pR '/run/a b'").after


def test_capabilities(project, host):
    host.sh("cp /bin/true '/tmp/a b'; setcap cap_chown+ep '/tmp/a b'")
    task = "- capabilities: {path: /tmp/a b, capability: %s}"
    made = check_lifecycle(project, host, present=task % "CAP_NET_RAW+pe", absent=task % "cap_net_raw, state: absent",
                           probe="getcap '/tmp/a b'")
    assert made.after == "/tmp/a b cap_chown,cap_net_raw=ep\n"
    check_change(project, host, task % "cap_chown, state: absent", "getcap '/tmp/a b'")


def test_make(project, host):
    host.sh("mkdir /tmp/app; cat >/tmp/app/rules", "out:\n\techo $(WORDS) >$@\n")
    task = "- make: {chdir: /tmp/app, file: rules, target: out, jobs: 2, params: {WORDS: a b}}"
    assert check_change(project, host, task, "cat /tmp/app/out").after == "a b\n"
    anew = "- make: {chdir: /tmp/app, file: rules, targets: [-B, out], params: {WORDS: c}}"
    assert play(project, host, anew)[0]["changed"] and host.sh("cat /tmp/app/out") == "c\n"


def test_bad_input_is_named(project, host):
    cases = {
        "apache2_module: name=unheard": "unheard does not exist",
        "htpasswd: path=/tmp/none name=a:b password=hidden": "colon",
        "htpasswd: path=/tmp/none name=web password=hidden create=false": "does not exist",
        "acl: path=/tmp etype=user entity=root state=present": "'permissions' MUST be set",
        "acl: path=/tmp/none": "No such file",
        "capabilities: path=/tmp/none capability=cap_chown+ep": "No such file",
        "make: chdir=/tmp target=none": "No rule to make target",
    }
    results = play(project, host, "".join(f"- {task}\n" for task in cases), ignore_errors=True)
    for result, expected in zip(results, cases.values(), strict=True):
        assert expected in result["msg"]
