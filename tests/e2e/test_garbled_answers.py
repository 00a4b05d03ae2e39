"""Hosts whose answers keep their framing and make no sense, or stop. tests/system has the modules that need root."""

from support.mock_hosts import SSHD_CONFIG, check_spoilt_answers

TASKS = """
    - shell: |
        set -e; mkdir -p DIR/facts.d DIR/tree/sub DIR/repo DIR/parts; cd DIR
        echo '{"a": [1, 2.5, "x"]}' >facts.d/a.fact; printf '[DEFAULT]\\nk=1\\n[s]\\nv=2\\n  3\\n' >facts.d/b.fact
        echo one >tree/a; echo two >tree/sub/b; ln -s a tree/link; echo 1 >parts/1; echo 2 >parts/2
        tar czf tree.tgz tree; cd repo; git init -q; echo x >x; git add x
        git -c user.name=test -c user.email=test@localhost commit -qm first; git tag v1
    - setup: fact_path=DIR/facts.d
    - getent: database=passwd
    - command: echo $HOME creates=DIR/none
    - raw: echo raw
    - script: script.sh
    - own_module: name=x
    - stat: path=DIR/tree/a
    - stat: path=DIR/tree/link follow=true
    - stat: path={{ item }}
      loop: [DIR/tree, DIR/tree/link, DIR/none/none, "~"]
    - find: paths=DIR/tree recurse=true file_type=any get_checksum=true age=-1w size=-1m
    - find: paths=DIR/tree recurse=true contains=one follow=true
    - slurp: src=DIR/tree/a
    - {fetch: src=DIR/tree/a dest=fetched, changed_when: false}
    - file: path=DIR/new/deep state=directory mode=0750
    - file: path=DIR/tree recurse=true mode=go-r
    - file: path=DIR/new/link src=DIR/tree/a state=link
    - file: path=DIR/new/hard src=DIR/tree/a state=hard
    - file: path=DIR/new/touched state=touch access_time=preserve
    - copy: content=text dest=DIR/new/file mode=0600
    - copy: content=other dest=DIR/new/file backup=true validate="cat %s"
    - copy: src=DIR/tree/a dest=DIR/new/ remote_src=true mode=preserve
    - copy: src=DIR/tree dest=DIR/new/ remote_src=true
    - copy: src=folder dest=DIR/new/
    - copy: src=folder dest=DIR/new/ mode=0600
    - template: src=script.sh dest=DIR/new/link follow=true
    - lineinfile: path=DIR/new/file line=a=1 regexp=^a=
    - blockinfile: path=DIR/new/file block=block
    - replace: path=DIR/new/file regexp=other replace="[s]"
    - ini_file: path=DIR/new/file section=s option=a value=2
    - assemble: src=DIR/parts dest=DIR/new/whole
    - tempfile: path=DIR/new
    - wait_for: path=DIR/new/file search_regex=block timeout=1
    - openssh_keypair: path=DIR/new/key type=ed25519
    - openssh_keypair: path=DIR/new/key type=ed25519
    - git: repo=DIR/repo dest=DIR/clone
    - git: repo=DIR/repo dest=DIR/clone version=v1 force=true
    - git: repo=DIR/repo dest=DIR/clone version=v1 separate_git_dir=DIR/history
    - unarchive: src=DIR/tree.tgz dest=DIR/new/deep remote_src=true list_files=true
    - unarchive: src=DIR/tree.tgz dest=DIR/new/deep remote_src=true mode=0700
    - synchronize: src=folder/ dest=DIR/synced
    - synchronize: src=folder/ dest=DIR/new/deep delete=true checksum=true
    - {command: echo job, async: 20, poll: 0, register: job}
    - async_status: jid={{ job.ansible_job_id | default('none') }}
    - {command: echo job, async: 20, poll: 1}
    - file: path=DIR/new state=absent
"""


def test_facts_files_sources_and_commands(project, new_sshd, tmp_path):
    project.write("script.sh", "#!/bin/sh\necho script\n")
    project.write("folder/a", "a\n")
    project.write("folder/sub/b", "b\n")
    project.write("library/own_module", """#!/bin/sh
        echo '{"changed": true, "rc": 0, "ansible_facts": {"a": [1]}, "warnings": ["w"], "diff": {"before": "a"}}'""")
    before = set(project.path.iterdir())
    check_spoilt_answers(project, new_sshd(*SSHD_CONFIG), TASKS.replace("DIR", str(tmp_path / "far")), seeds=4)
    assert {path.name for path in set(project.path.iterdir()) - before} == {"site.yml", "fetched"}
