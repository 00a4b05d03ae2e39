"""A program on a pseudo-terminal, with a test at the keyboard."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

from support import sanitizers

TIMEOUT_S = 60


class Terminal:
    def __init__(self, command: list, folder: Path, env: dict[str, str], columns: int):
        self.fd, far_end = os.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = subprocess.Popen(["setsid", "--ctty", *command], cwd=folder, env=env, umask=0o022,
                                        stdin=far_end, stdout=far_end, stderr=far_end)
        os.close(far_end)
        self._received = b""
        self._expected_to = 0

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    @property
    def output(self) -> str:
        """Everything so far, escape sequences included."""
        return self._received.decode(errors="replace")

    @property
    def screen(self) -> str:
        """What is left to see: no colours, and nothing that was erased."""
        lines = [line.rpartition("\r\x1b[K")[2] for line in self.output.split("\r\n")]
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", "\n".join(lines))

    def _receive(self, deadline: float) -> bool:
        ready = select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]
        assert ready and time.monotonic() < deadline, f"timed out after:\n{self.output}"
        try:
            data = os.read(self.fd, 1 << 16)
        except OSError:  # how Linux says that the other end is closed
            return False
        self._received += data
        return bool(data)

    def expect(self, pattern: str) -> re.Match:
        """Wait until a regular expression matches, after the previous match."""
        deadline = time.monotonic() + TIMEOUT_S
        while not (found := re.compile(pattern).search(self.output, self._expected_to)):
            assert self._receive(deadline), f"ended without {pattern!r}:\n{self.output}"
        self._expected_to = found.end()
        return found

    def send(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def wait(self) -> int:
        """Read to the end, and return the exit status."""
        deadline = time.monotonic() + TIMEOUT_S
        while self._receive(deadline):
            pass
        assert not sanitizers.report_in(self.screen), self.screen
        return self.process.wait(TIMEOUT_S)
