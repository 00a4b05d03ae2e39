"""Plans as JSON, and how they compare with the play that follows."""

import json


def plan_of(project, *args, inventory="hosts", **options) -> dict:
    return json.loads(project.run("plan", "site.yml", "-i", inventory, "--output", "json", *args, **options).stdout)


def listed(plan: dict, section: str) -> list[str]:
    return [entry["task"] for entry in plan[section]]


def check_foresight(project, inventory="hosts", status=2) -> dict:
    """Plan, then play: each listed change is made, and each change that is made was listed or left open."""
    plan = plan_of(project, inventory=inventory, status=status)
    results = project.play("--output", "json", inventory=inventory, status=0).results
    changed = {result["task"] for result in results if result["status"] == "changed"}
    assert set(listed(plan, "changes")) <= changed
    assert set(listed(plan, "handlers")) <= {result["task"] for result in results}
    assert changed <= {name for section in ["changes", "handlers", "unknown"] for name in listed(plan, section)}
    return plan
