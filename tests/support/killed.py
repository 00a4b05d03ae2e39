"""Kills a run at each of its tasks, and compares what a resume and a rerun make of it with an unbroken run."""

import itertools
import shutil
import signal

# `gate` is true. While `armed` is 1, each reading counts down a file, and at 0 it kills prov.
SITE = """
    - hosts: all
      gather_facts: false
      vars:
        out: "{{ top }}/{{ inventory_hostname }}"
        countdown: "read n <{{ top }}/count; echo $((n - 1)) >{{ top }}/count; [ $n != 0 ] || kill -KILL $PPID"
        gate: "{{ armed | default('0') == '0' or lookup('pipe', countdown) == '' }}"
      KEYWORD
      pre_tasks:
        - {file: {path: "{{ out }}", state: directory}, when: gate}
        - {shell: "echo first >>{{ out }}/log; echo 42", register: first, when: gate}
      tasks:
        - {set_fact: {answer: "{{ first.stdout | int + 1 }}"}, when: gate}
        - {template: {src: conf.j2, dest: "{{ out }}/conf"}, notify: restart, when: gate, failed_when: not gate}
        - {include_tasks: part.yml, loop: [a, b], loop_control: {loop_var: part}, when: gate}
        - meta: flush_handlers
        - block:
            - {shell: "echo fails >>{{ out }}/log; false", when: gate}
          rescue:
            - {copy: {content: "{{ ansible_failed_result.rc }}", dest: "{{ out }}/rescued"}, notify: reload, when: gate}
          always:
            - {shell: "echo once >>{{ top }}/h1/once", run_once: true, when: gate}
      handlers:
        - {name: restart, shell: "cd {{ out }}; echo restart >>log; cat conf *.part >served", when: gate}
        - {name: reload, shell: "cd {{ out }}; echo reload >>log; cat rescued >reloaded", when: gate}
    """
PART = """
    - {shell: "echo {{ part }}{{ item }} >>{{ out }}/log; echo {{ item }}", loop: [1, 2], register: each, when: gate}
    - copy: {content: "{{ each.results | map(attribute='stdout') | join }}", dest: "{{ out }}/{{ part }}.part"}
      notify: restart
      failed_when: not gate
    """
LOGS = ("log", "once")  # of the commands that ran, so a rerun adds to them


def check_every_kill(project, keyword="", flags=(), every=1):
    """Returns how many places there were. One fork, since a command that is under way must run again."""
    top, state = project.home / "hosts", project.home / ".local"
    project.write("site.yml", SITE.replace("KEYWORD", keyword))
    project.write("part.yml", PART)
    project.write("conf.j2", "{{ answer }} on {{ inventory_hostname }}\n")

    def play(*more, status=None):
        return project.play("-f1", "-e", f"top={top}", *flags, *more, status=status)

    def hosts(*ignored):
        return {str(path.relative_to(top)): path.read_text() for path in top.glob("*/*") if path.name not in ignored}

    def restart(*kept):
        for directory in top, state:
            shutil.rmtree(directory, ignore_errors=True)
        top.mkdir()
        for copy, directory in zip(kept, (top, state)):
            shutil.copytree(copy, directory, dirs_exist_ok=True)

    restart()
    play(status=0)
    unbroken, converged = hosts(), hosts(*LOGS)
    assert unbroken["h2/served"] == "43 on h2\n1212" and unbroken["h2/reloaded"] == "1"
    for count in itertools.count(0, every):
        restart()
        (top / "count").write_text(f"{count}\n")
        if (killed := play("-e", "armed=1")).status == 0:
            return count
        assert killed.status == -signal.SIGKILL, killed
        kept = [shutil.copytree(path, project.home / f"kept-{count}{path.name}") for path in (top, state)]
        run = play("--resume", "-e", "armed=0", status=0)
        assert hosts() == unbroken, (count, killed, run)
        assert "owed" not in play(status=0).stderr
        restart(*kept)
        run = play(status=0)
        assert hosts(*LOGS) == converged, (count, killed, run)
