"""Modules for a host's settings, where a task can keep to a scratch folder. tests/system has the rest."""


def statuses(project, tasks):
    """Of two runs."""
    project.write_tasks(tasks, ignore_errors=True)
    return [[result["status"] for result in project.play("--output", "json", status=0).results] for _ in range(2)]


def test_a_whole_schedule_in_one_field_of_cron(project):
    job = f"job: b, cron_file: {project.path}/table"
    first, second = statuses(project, f"""
        - cron: {{{job}, user: two words, state: absent, name: other}}
        - cron: {{{job}, name: a, user: root, minute: 0 5 * * *, hour: '', day: '', month: '', weekday: ''}}""")
    assert (first, second) == (["ok", "changed"], ["ok", "ok"])
    assert project.read("table") == "#Ansible: a\n0 5 * * *     root b\n"


def test_an_empty_neighbour_in_cron_is_none(project):
    job = f"job: b, user: root, cron_file: {project.path}/table"
    assert statuses(project, f"""
        - cron: {{{job}, name: a, insertafter: ''}}
        - cron: {{{job}, name: A, env: true, insertbefore: ''}}""") == [["changed"] * 2, ["ok"] * 2]
    assert project.read("table") == 'A="b"\n#Ansible: a\n* * * * * root b\n'


def test_a_sysctl_value_with_white_space_around_it(project):
    task = '- sysctl: {name: a.b, value: " \\n 1\\n  ", sysctl_file: s.conf, reload: false}'
    assert statuses(project, task) == [["changed"], ["ok"]]
    assert project.read("s.conf") == "a.b=1\n"
