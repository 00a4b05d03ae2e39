"""The shell protocol on each kind of /bin/sh, and through sudo."""

TRAPS = r"""
    - shell: printf 'a\000\036b'; printf c >&2; cd /; umask 777; exit 143
      register: plain
      failed_when: (plain.stdout, plain.stderr, plain.rc) != ("a\x00\x1eb", "c", 143)
    - shell: kill -TERM $$
      register: ended
      failed_when: ended.rc != -15
    - {shell: kill -KILL 0, register: killed, failed_when: killed.rc != -9}
    - {command: no-such-program, register: missing, failed_when: missing.rc != 2}
    - shell: {cmd: wc -c, stdin: "{{ 'x' * item }}"}
      loop: [1, 70000, 1000000, 1000000]
      register: sized
      failed_when: sized.stdout | int != item + 1
    - {shell: sleep 30 & echo early, register: lingering, failed_when: lingering.stdout != "early"}
    - {shell: "trap '' TERM; echo $$ >stubborn; exec sleep 600", timeout: 1, ignore_errors: true}
    - {shell: 'while kill -0 $(cat stubborn); do sleep 0.1; done; rm stubborn', timeout: 60}
    - {script: stubborn.sh, timeout: 1, ignore_errors: true}
    - {shell: 'while ls -d /tmp/.prov*; do sleep 0.1; done', timeout: 60}
    - script: s.sh "a b"
      environment: {ODD: "it's $x"}
      register: script
      failed_when: script.stdout_lines != ["a b", "it's $x", "0022"]
    - shell: {cmd: cat; exit 3, stdin: hi}
      async: 60
      poll: 1
      register: job
      failed_when: (job.stdout, job.rc) != ("hi", 3)
    - {shell: "ls -A /tmp ~/.ansible_async | grep -E '^(.prov|j[0-9])'", register: left, failed_when: left.rc != 1}
"""


def survives_the_traps(project, inventory, *args):
    project.write("s.sh", '#!/bin/sh\necho "$1"; echo "$ODD"; umask\n')
    project.write("stubborn.sh", "#!/bin/sh\ntrap '' TERM; sleep 600\n")
    project.write_tasks(TRAPS)
    counts, = project.play(*args, inventory=inventory, status=0).recap.values()
    assert (counts["ok"], counts["ignored"]) == (13, 2)


def test_busybox(project, busybox):
    survives_the_traps(project, busybox.inventory())


def test_dash_through_sudo(project, debian):
    survives_the_traps(project, debian.inventory("password"), "--become")


def test_bash(project, new_host):
    host = new_host("debian")
    host.sh("ln -sf bash /bin/sh")
    survives_the_traps(project, host.inventory())


def test_become_leaves_a_folder_that_the_user_cannot_read(project, debian):
    project.write_tasks("- {command: ls, become: true, become_user: nobody}")
    project.play(inventory=debian.inventory(), status=0)


def test_a_job_is_killed_after_its_limit(project, busybox):
    project.write_tasks("""
        - {shell: echo $$ >late; echo so far; exec sleep 600, async: 1, poll: 0, register: job}
        - async_status: jid={{ job.ansible_job_id }}
          register: status
          until: status.finished
          retries: 60
          delay: 1
          failed_when: status.finished and (status.msg, status.stdout_lines) != ("Timeout exceeded", ["so far"])
        - async_status: jid={{ job.ansible_job_id }} mode=cleanup
        - {shell: 'while kill -0 $(cat late); do sleep 0.1; done; rm late', timeout: 60}
    """)
    project.play(inventory=busybox.inventory(), status=0)
