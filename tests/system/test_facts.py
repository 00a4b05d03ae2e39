"""Facts on real hosts, against those that the installed Ansible gathers."""

import json
import subprocess

from support.real_ansible import real_ansible

PLAY = """
    - setup:
    - package_facts:
    - service_facts:
    - getent: database=passwd
    - getent: database=group
    - copy: {content: "{{ ansible_facts | to_json }}", dest: "{{ dump }}"}
      delegate_to: localhost
"""

NETWORK = """
    ip link add br0 type bridge; ip link add v-a type veth peer name v-b; ip link set v-a master br0
    for link in br0 v-a v-b; do ip link set $link addrgenmode none up; done
    ip addr add 10.9.0.2/24 brd + dev br0; ip addr add 10.9.0.3/24 dev br0; ip addr add 10.9.1.3/24 dev br0 label br0:1
    ip addr add 10.7.0.1 peer 10.7.0.2 dev v-b; ip addr add fd00:9::2/64 dev br0 nodad
    ip route add default via 10.9.0.1; ip route add default via fd00:9::1
    printf 'nameserver 127.0.0.1\\nsearch a.test b.test\\noptions ndots:2 rotate\\n' >/etc/resolv.conf
    echo "127.0.1.1 $(hostname).a.test $(hostname)" >/etc/hosts
    printf 'DISTRIB_ID=Debian\\nDISTRIB_RELEASE=1.2\\nDISTRIB_DESCRIPTION="A b"\\n' >/etc/lsb-release
"""

# These vary by the moment, or by what else the machine is doing.
UNSTEADY = {"date_time", "uptime_seconds", "loadavg", "memfree_mb", "swapfree_mb", "memory_mb", "env"}
UNSTEADY_IN_MOUNTS = {"size_available", "block_available", "block_used", "inode_available", "inode_used"}
UNORDERED = {"interfaces", "all_ipv4_addresses", "all_ipv6_addresses", "virtualization_tech_guest"}


def steady(facts):
    kept = {name: sorted(fact) if name in UNORDERED else fact for name, fact in facts.items() if name not in UNSTEADY}
    kept["mounts"] = [{key: key in UNSTEADY_IN_MOUNTS or mount[key] for key in mount} for mount in facts["mounts"]]
    kept["shapes"] = [sorted(facts["date_time"]), {name: sorted(part) for name, part in facts["memory_mb"].items()}]
    kept["env"] = [facts["env"][name] for name in ("HOME", "PATH", "USER", "SHELL", "PWD")]
    kept["services"] = {name: one for name, one in facts["services"].items() if not name.startswith("user")}
    if "locally_reachable_ips" in facts:
        kept["locally_reachable_ips"] = {kind: sorted(ips) for kind, ips in facts["locally_reachable_ips"].items()}
    return kept


def bring_up_to_date(facts):
    """What ansible-core 2.14 says otherwise than 2.20."""
    facts["distribution_version"] += "." + facts["distribution_minor_version"]
    facts["mounts"] = [{"dump": 0, "passno": 0} | mount for mount in facts["mounts"]]
    for disk in facts["devices"].values():
        for extent in (disk, *disk["partitions"].values()):
            extent["sectors"] = int(extent["sectors"])


def test_facts_on_debian_equal_ansibles(project, new_host):
    host = new_host("debian", python=True)
    host.sh(NETWORK)
    project.write_tasks(PLAY, vars={"ansible_python_interpreter": "/usr/bin/python3"})
    # The scratch folder's name is too long for ssh's control socket.
    settings = {"ANSIBLE_PIPELINING": "1", "ANSIBLE_SSH_ARGS": "-o ControlMaster=no"}
    subprocess.run([real_ansible(), "site.yml", "-i", host.inventory(), "-e", "dump=theirs"],
                   cwd=project.path, env=project.env | settings, check=True, stdin=subprocess.DEVNULL)
    project.play("-e", "dump=ours", inventory=host.inventory(), status=0)
    theirs, ours = (steady(json.loads(project.read(name))) for name in ("theirs", "ours"))
    if "." not in theirs["distribution_version"]:
        bring_up_to_date(theirs)
    assert len(theirs) > 90
    assert {name: ours.get(name) for name in theirs} == theirs


def test_facts_need_only_busybox(project, busybox):
    project.write_tasks("- setup:")
    event, = project.play("--output", "json", inventory=busybox.inventory(), status=0).results
    facts = event["result"]["ansible_facts"]
    assert event["round_trips"] == 1
    assert facts["ansible_eth0"]["ipv4"]["address"] == busybox.address
    assert [facts["ansible_" + name] for name in ("hostname", "kernel", "user_id")] == \
        busybox.sh("hostname; uname -r; id -un").split()
    assert facts["ansible_memtotal_mb"] > 0 and int(facts["ansible_date_time"]["epoch"]) > 0
    assert "ansible_python" not in facts
