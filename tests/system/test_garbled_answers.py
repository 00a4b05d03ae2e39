"""The modules that need root, on hosts that spoil the answers of a real Debian host."""

from support.mock_hosts import SSHD_CONFIG, check_spoilt_answers
from support.testbed import SCRIPT

TASKS = """
    - setup:
    - package_facts:
    - service_facts:
    - apt: update_cache=true cache_valid_time=3600
    - apt: name=acl,libcap2-bin,cron,gnupg install_recommends=false
    - apt: name=ac*,cron state=latest
      check_mode: true
    - apt: upgrade=dist autoremove=true
      check_mode: true
    - package: name=acl
    - dpkg_selections: name=acl selection=hold
    - debconf: name=acl question=acl/x value=y vtype=string
    - apt_key: data={{ lookup('file', 'key.asc') }}
    - apt_repository: repo="deb file:/srv/none ./" update_cache=false
    - deb822_repository: name=none uris=file:/srv/none suites=./
    - yum_repository: name=none description=none baseurl=file:/srv/none reposdir=/srv
    - group: name=web gid=2000
    - group: name=web gid=2001
    - user: name=web group=web groups=users generate_ssh_key=true ssh_key_type=ed25519 password=x expires=4000000000
    - user: name=web groups=adm append=true shell=/bin/sh password_lock=true password_expire_max=9 comment=x
    - authorized_key: user=web key={{ lookup('file', 'key.pub') }}
    - authorized_key: user=web key={{ lookup('file', 'key.pub') }} key_options=no-pty exclusive=true
    - known_hosts: name=far key="far {{ lookup('file', 'key.pub') }}"
    - known_hosts: name=far state=absent
    - cron: name=one job=true user=web
    - cron: name=one job=false user=web minute=1
    - file: path=/srv/file state=touch owner=web group=web
    - acl: path=/srv/file entity=web etype=user permissions=r state=present
    - capabilities: path=/srv/file capability=cap_net_raw+ep
    - user: name=web state=absent remove=true
    - service: name=cron state=restarted enabled=false
    - systemd_service: name=cron state=stopped enabled=true masked=false daemon_reload=true
    - sysvinit: name=cron state=started enabled=true
      check_mode: true
    - mount: path=/srv/disk src=tmpfs fstype=tmpfs state=mounted
    - mount: path=/srv/disk src=tmpfs fstype=tmpfs opts=size=1m state=mounted
    - mount: path=/srv/disk state=absent
    - hostname: name=other
    - alternatives: name=thing link=/usr/local/bin/thing path=/bin/true
    - alternatives: name=thing path=/bin/false priority=9
    - sysctl: name=vm.swappiness value=10 reload=false
    - pam_limits: domain=web limit_type=soft limit_item=nofile value=99
    - pamd: name=su type=auth control=sufficient module_path=pam_rootok.so new_control=required
    - htpasswd: path=/srv/passwords name=web password=first-one
    - htpasswd: path=/srv/passwords name=web password=second-one
"""


def test_packages_accounts_services_and_settings(project, new_sshd, new_host, request):
    host = new_host(packages=["acl", "libcap2-bin", "cron", "gnupg"])
    project.write("key.asc", (request.path.parent / "packages/key.asc").read_text())
    project.write("key.pub", host.sh("cat /etc/ssh/ssh_host_ed25519_key.pub"))
    check_spoilt_answers(project, new_sshd(*SSHD_CONFIG), TASKS, seeds=12, prefix=(SCRIPT, "exec", host.folder))
