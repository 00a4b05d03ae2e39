"""prov validate and prov vars."""


def validate(project, status):
    return project.run("validate", "site.yml", "-i", "hosts", status=status).stderr


def levels(stderr):
    return [line.split("]")[0][1:] for line in stderr.splitlines() if line.startswith("[")]


def test_one_pass_finds_every_kind_of_mistake_without_connecting(project):
    project.write("hosts", "h1 ansible_host=127.0.0.1 ansible_port=1")
    project.write("templates/broken.j2", "fine\n{% if a %}\n")
    project.write("more.yml", "- file: {path: a, state: dirctory}")
    project.write_tasks("""
        - copy: {content: a, dest: a, force: perhaps}
        - debug: {msg: "{{ a | dfault(1) }}"}
        - debug: {msg: "{{ a b }}"}
        - template: {src: absent.j2, dest: a}
        - template: {src: broken.j2, dest: a}
        - {ping: {}, notify: restrat, become: maybe}
        - include_role: {name: absent}
        - include_tasks: more.yml
        - {ping: {}, when: a ==}
        - lineinfile: {line: a}
        """, handlers=[{"name": "restart", "ping": {}}])
    stderr = validate(project, 4)
    for expected in ("'force' must be a boolean", "did you mean 'default'?", "site.yml:6:", "'absent.j2'", "broken.j2:",
                     "did you mean 'restart'?", "become must be a boolean", "the role 'absent'", "more.yml:1:26",
                     "did you mean 'directory'?", "site.yml:12:", "missing required arguments: path"):
        assert expected in stderr
    assert levels(stderr) == ["ERROR"] * 11


def test_what_a_condition_guards_is_a_warning_and_play_only_warns(project):
    project.write("windows.yml", "- win_reboot:")
    project.write_tasks("""
        - {copy: {nonsense: 1, dest: a, content: a}, when: false}
        - {include_tasks: windows.yml, tags: never}
        """)
    assert levels(validate(project, 0)) == ["WARNING"] * 2
    assert levels(project.play(status=0).stderr) == ["WARNING"] * 2


def test_a_missing_module_is_reported_once_with_its_places(project):
    project.write_tasks("- docker_container: {}\n" * 3)
    stderr = validate(project, 4)
    assert levels(stderr) == ["ERROR"]
    assert all(f"site.yml:{line}" in stderr for line in (4, 5, 6))


def test_templates_and_late_knowledge_cause_no_false_findings(project):
    project.write("roles/r/tasks/main.yml", "- {ping: {}, notify: restart web}")
    project.write("roles/r/handlers/main.yml", "- {name: 'restart {{ unit }}', ping: {}}")
    project.write_tasks("""
        - copy: {dest: a, src: "{{ a | default(omit) }}", content: "{{ b | default(omit) }}", force: "{{ f }}"}
        - copy: {src: /made/earlier, dest: a}
        - copy: {src: there, dest: a, remote_src: true}
        - {file: {}, args: "{{ arguments }}"}
        - {ping: {}, notify: "r : restart db"}
        - include_role: {name: r}
        """, vars={"f": True, "arguments": {}})
    assert validate(project, 0) == ""


def test_a_finding_does_not_show_the_arguments_of_a_no_log_task(project):
    project.write_tasks("- {copy: {content: swordfish, dst: a}, no_log: true}")
    stderr = validate(project, 4)
    assert "'dst'" in stderr and "swordfish" not in stderr


def test_vars_shows_the_value_its_place_and_what_it_overrode(project):
    project.write("group_vars/all.yml", "scheme: http\nport: 80\nurl: '{{ scheme }}://h:{{ port }}'")
    project.write("host_vars/h1.yml", "\n\nport: 8080")
    project.write("roles/web/defaults/main.yml", "port: 1")
    project.write("site.yml", "- {hosts: h1, roles: [web], vars: {port: 443}}")

    def show(*args, status=0):
        return project.run("vars", "h1", "-i", "hosts", *args, status=status).output.replace(f"{project.path}/", "")

    assert 'url: "http://h:8080"\n    set in group_vars/all.yml:3' in show()
    lines = show("port", "--playbook", "site.yml").splitlines()
    assert [line.split(" (")[0] for line in lines[1:]] == [
        "port: 443", "    set in site.yml:1", "    overrides 8080 from host_vars/h1.yml:2",
        "    overrides 80 from group_vars/all.yml:2", "    overrides 1 from roles/web/defaults/main.yml:1"]
    assert "did you mean 'port'?" in show("prot", status=1)


def test_the_last_line_counts_the_warnings(project):
    project.write_tasks("- ping:")
    assert project.run("validate", "site.yml", "-i", "hosts", status=0).stdout == "1 play checked: no errors\n"
    run = project.run("validate", "site.yml", "-i", "hosts", "-i", "hostz", status=0)
    assert (levels(run.stderr), run.stdout) == (["WARNING"], "1 play checked: no errors, 1 warning\n")
