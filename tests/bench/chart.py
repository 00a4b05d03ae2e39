"""Results as an SVG chart: a pair of bars for each workload that has a peer."""

from measure import Result
from table import comparison, duration, speedup_over
from tools import TITLES

# Mid-tones, which read on a white page and on a black one.
BLUE, GREY = "#2f7de1", "#757e89"
WIDTH, TOP, ROW = 720, 40, 46
LEFT, LONGEST, BAR = 96, 390, 14


def _text(x: float, y: float, text: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{text}</text>'


def _pair(result: Result, top: int) -> list[str]:
    peer = result.load.peer
    longest = max(result.costs[tool].seconds for tool in ("prov", peer))
    middle = top + BAR + 6
    shapes = [
        _text(0, middle, result.name, 'font-weight="600"'),
        _text(WIDTH, middle, comparison(speedup_over(result, peer)), 'font-weight="600" text-anchor="end"'),
    ]
    for tool, y, paint in (("prov", top, f'fill="{BLUE}"'), (peer, top + BAR + 3, 'opacity=".55"')):
        seconds = result.costs[tool].seconds
        length = max(LONGEST * seconds / longest, 1)
        shapes.append(f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR}" rx="2" {paint}/>')
        label = f"{TITLES[tool]} {duration(seconds)}"
        shapes.append(_text(LEFT + length + 7, y + BAR - 2, label, paint if tool == "prov" else ""))
    return shapes


def draw(results: list[Result]) -> str | None:
    """None if nothing was compared."""
    compared = [result for result in results if speedup_over(result, result.load.peer)]
    if not compared:
        return None
    width, height = WIDTH + 16, TOP + ROW * len(compared)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="-8 0 {width} {height}"',
        f' role="img" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="13" fill="{GREY}">',
        "<title>The time that prov and its peer take for each workload</title>",
        _text(0, 20, "Time for each workload. Shorter is better; each pair has its own scale."),
        *(shape for n, result in enumerate(compared) for shape in _pair(result, TOP + n * ROW)),
        "</svg>\n",
    ])
