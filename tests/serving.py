"""A real server, in a process of its own, on a free port of loopback."""

import contextlib

from test_faults import KNNDB, started


@contextlib.contextmanager
def server(*options):
    """Yields its address and its process."""
    with started(*KNNDB, *options, "serve", "--port", "0") as process:
        line = process.stderr.readline()
        assert line.startswith("Serving at "), line + process.stderr.read()
        yield line.split()[-1], process
