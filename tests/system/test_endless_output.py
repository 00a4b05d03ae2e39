"""Output that takes hundreds of megabytes to refuse, and too long for tests/e2e. None of it needs root."""

import os
import resource

import pytest

from support.memory import memory_growth
from support.mock_hosts import SSHD_CONFIG, mock_host

TOO_LONG, NO_ROOM = "the output is longer than 256 MiB", "does not fit in memory beside that of other hosts"


@pytest.mark.parametrize("task", ["command: cat /dev/zero", "shell: cat /dev/zero >&2", "setup: fact_path=facts"])
def test_one_host(project, task):
    project.write("facts/endless.fact", "#!/bin/sh\nyes", 0o755)
    project.write_tasks(f"- {task}\n- ping:", ignore_errors=True)
    endless, after = project.play("--output", "json", status=0).results
    assert TOO_LONG in endless["error"]["message"]
    assert after["status"] == "ok"


def test_many_hosts_share_a_quarter_of_the_memory(project, new_sshd, sshd):
    mocks = new_sshd(*SSHD_CONFIG)
    project.write("hosts", sshd.inventory("good") +
                  "".join(mock_host(mocks, f"flood{n}", "flood", "after", 1 + n % 2) for n in range(8)))
    project.write_tasks("- command: seq 100000")
    process = project.start("play", "site.yml", "-i", "hosts", "--output", "json",
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_RSS, (256 << 20,) * 2))
    results = {result["host"]: result for result in project.finish(process).results}
    assert results.pop("good")["status"] == "changed"
    causes = [result["error"]["message"] for result in results.values()]
    assert len(causes) == 8 and all(TOO_LONG in cause or NO_ROOM in cause for cause in causes)
    assert any(NO_ROOM in cause for cause in causes)


def test_short_text_that_would_become_millions_of_values(project):
    project.write("library/wide", "#!/bin/sh\necho '{\"a\": ['; yes 0, | head -n 5000000; echo '0]}'")
    project.write_tasks("""
        - {wide: , no_log: true}
        - {shell: yes '' | head -n 5000001; echo end, register: blank, no_log: true}
        - {assert: {that: [blank.stdout_lines is undefined, blank.stdout | length == 5000004]}, ignore_errors: false}
        - debug: msg={{ ('[' ~ '0,' * 5000000 ~ ']') | from_yaml }}
    """, ignore_errors=True)
    run = project.play(status=0)
    assert run.stdout.count("data is past the limit of 5000000 values") == 2
    assert "a result has no stdout_lines" in run.stderr


@pytest.mark.parametrize("count, cause", [
    (500_001, "500001 matches are past the limit of 500000"),
    (2_000_001, "is past the limit of 2000000 entries"),
])
def test_a_folder_of_countless_files(project, count, cause):
    # Among find's arguments is the marker that starts each entry.
    tools = project.write("bin/find", f"""
        #!/bin/sh
        for word; do case $word in @*) marker=$word; esac; done
        seq {count} | awk -v marker="$marker" '{{ printf "%se0 81a4 0 0 1 1 1 0 0 0 0 0 0 0\\n./%s", marker, $0 }}'
    """, 0o755).parent
    project.write_tasks("- find: paths=.")
    # ASan's memmem() checks all that follows a match too, which takes quadratic time.
    env = {"PATH": f"{tools}:/usr/bin:/bin", "ASAN_OPTIONS": "intercept_memmem=0"}
    assert cause in project.play(env=env, status=2).stdout


def test_the_acls_of_a_large_tree(project):
    project.write("bin/setfacl", "#!/bin/sh\nyes 'file: *,*' | head -n 600000", 0o755)
    tools = project.write("bin/getfacl", "#!/bin/sh\nyes default:user:web:r | head -n 1800000", 0o755).parent
    project.write_tasks("""
        - {acl: path=. entry=user:web:r state=present recursive=true, register: set}
        - assert: {that: [set.acl | length == 1800000, set is not changed]}
    """, environment={"PATH": f"{tools}:/usr/bin:/bin"})
    project.play(status=0)


def test_find_forgets_the_files_that_it_has_searched(project):
    size = 32 << 20
    for name in "abcde":
        os.truncate(project.write(f"logs/{name}", f"{name}\n"), size)
    found, growth = memory_growth(project, "find: paths=logs patterns=a contains=a", "find: paths=logs contains=[bd]")
    assert [file["path"] for file in found["files"]] == ["logs/b", "logs/d"]
    assert growth < 2 * size
