"""Waiting for what happens after prov has gone, or while it runs."""

import time
from typing import Any, Callable

PATIENCE_S = 60


def until(probe: Callable[[], Any], expected: Any = True) -> None:
    """Wait for `probe` to give `expected`. If it never does, the failure shows what it gave."""
    deadline = time.monotonic() + PATIENCE_S
    while (found := probe()) != expected and time.monotonic() < deadline:
        time.sleep(0.03)
    assert found == expected, found
