"""A loop asks about all its files in one round trip, and that never changes an outcome."""

import pytest


def play(project):
    return project.play("--output", "json", status=0).results


@pytest.mark.parametrize("task", [
    "file: {path: 'd{{ item }}', state: directory, mode: '0750'}",
    "copy: {content: '{{ item }}', dest: 'f{{ item }}'}",
    "template: {src: t.j2, dest: 'f{{ item }}'}",
    "stat: {path: 'f{{ item }}'}",
])
def test_an_unchanged_loop_takes_one_round_trip_for_256_items(project, task):
    project.write("t.j2", "{{ item }}")
    project.write_tasks(f"- {task}\n  loop: '{{{{ range(260) }}}}'\n  when: item < 4 or item > 255")
    play(project)
    [result] = play(project)
    assert not result["result"]["changed"]
    assert result["round_trips"] == 2


def test_an_item_sees_what_earlier_items_changed(project):
    project.write("kept", "")
    project.write_tasks("""
        - file: {path: "{{ item[0] }}", state: "{{ item[1] }}"}
          loop: [[kept, file], [a, directory], [a, directory], [a/b, directory], [a, absent], [a/b, absent]]
        """)
    [result] = play(project)
    assert [item["changed"] for item in result["result"]["results"]] == [False, True, False, True, True, False]


@pytest.mark.parametrize("task", ["copy: {content: \"{{ count }}\", dest: 'f{{ item }}'}",
                                  "template: {src: t.j2, dest: 'f{{ item }}'}"])
def test_a_lookup_runs_once_for_each_item(project, task):
    project.write("t.j2", "{{ count }}")
    project.write_tasks(f"- {task}\n  loop: [1, 2, 3]",
                        vars={"count": "{{ lookup('pipe', 'echo >> calls; wc -l < calls', errors='ignore') }}"})
    play(project)
    assert [project.read(f"f{n}") for n in (1, 2, 3)] == ["1", "2", "3"]
