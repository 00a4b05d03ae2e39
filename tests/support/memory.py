"""How much memory a task takes."""

from support.project import Project

_PEAK = """debug: msg="{{ lookup('file', '/proc/self/status') | regex_search('VmHWM.*') }}" """


def memory_growth(project: Project, first: str, then: str) -> tuple[dict, int]:
    """Plays two tasks. Returns the second's result, and by how many bytes it raised prov's peak."""
    project.write_tasks("".join(f"- {task}\n" for task in (first, _PEAK, then, _PEAK)))
    env = {"ASAN_OPTIONS": project.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"}
    _, before, result, after = (each["result"] for each in project.play("--output", "json", env=env, status=0).results)
    return result, 1024 * (int(after["msg"].split()[1]) - int(before["msg"].split()[1]))
