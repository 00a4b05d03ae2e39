"""Results as rows of a Markdown table, each judged against its target."""

from measure import Result
from tools import TITLES
from workloads import GROWTH, GROWTH_LIMIT


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds >= 99.5 else f"{seconds:#.{3 if seconds >= 0.1 else 2}g} s"


def _times(factor: float) -> str:
    return f"{factor:.0f}×" if factor >= 99.5 else f"{factor:.{1 if factor >= 2 else 2}f}×"


def comparison(speedup: float) -> str:
    return f"{_times(speedup)} as fast" if speedup >= 1 else f"{_times(1 / speedup)} as long"


def speedup_over(result: Result, peer: str) -> float | None:
    costs = result.costs
    return costs[peer].seconds / costs["prov"].seconds if peer in costs and "prov" in costs else None


def _growth(result: Result) -> tuple[float, float]:
    """Of time and of memory."""
    small = result.costs["prov"]
    return result.grown.seconds / small.seconds, result.grown.megabytes / small.megabytes


def _targets(result: Result) -> dict[str, bool | None]:
    """Whether each was met, or None if it was not measured."""
    load, prov = result.load, result.costs.get("prov")
    targets = {}
    if load.speedup:
        speedup = speedup_over(result, load.peer)
        wanted = f"{load.speedup:g}× as fast" if load.speedup >= 1 else f"within {1 / load.speedup:g}×"
        targets[wanted] = speedup and speedup >= load.speedup
    if load.megabytes:
        targets[f"under {load.megabytes} MB"] = prov and prov.megabytes < load.megabytes
    if load.grows:
        targets[f"within {GROWTH_LIMIT}×"] = result.grown and max(_growth(result)) <= GROWTH_LIMIT
    return targets


def _verdict(result: Result) -> str:
    outcomes = list(_targets(result).values())
    if result.failure:
        return "**failed**"
    if False in outcomes:
        return "**missed**"
    return "met" if outcomes and all(outcomes) else ""


def _ratio(result: Result) -> str:
    if result.grown:
        return "time {}, memory {}".format(*map(_times, _growth(result)))
    speedups = (speedup_over(result, peer) for peer in result.costs if peer != "prov")
    return ", ".join(comparison(speedup) for speedup in speedups if speedup)


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def heading(with_processes: bool) -> str:
    columns = {"Workload": "---", "Is": "---", "prov": "--:", "Its CPU": "--:", "Its memory": "--:"}
    columns |= {"Host's processes": "--:"} if with_processes else {}
    columns |= {"Peer": "--:", "Ratio": "--:", "Target": "---", "Result": "---"}
    return _line(list(columns)) + "\n|" + "|".join(columns.values()) + "|"


def row(result: Result, with_processes: bool) -> str:
    load = result.load
    own = [cost for cost in (result.costs.get("prov"), result.grown) if cost]
    return _line([
        f"`{result.name}`",
        f"{load.size:,} → {GROWTH * load.size:,} {load.summary}" if load.grows else load.summary,
        " → ".join(duration(cost.seconds) for cost in own),
        " → ".join(f"{cost.cpu_seconds:.2f} s" for cost in own),
        " → ".join(f"{cost.megabytes:.0f} MB" for cost in own),
        *([f"{result.processes:,}" if result.processes else ""] if with_processes else []),
        ", ".join(f"{TITLES[tool]} {duration(cost.seconds)}" for tool, cost in result.costs.items() if tool != "prov"),
        _ratio(result),
        ", ".join(_targets(result)),
        _verdict(result),
    ])
