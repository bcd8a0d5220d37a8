"""Makes Ctrl-C stop DuckDB, whose threads would otherwise work on."""

import contextlib
import signal
import threading
import weakref
from collections.abc import Iterator
from types import FrameType

import duckdb

_connections: "weakref.WeakSet[duckdb.DuckDBPyConnection]" = weakref.WeakSet()


def interruptible(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Python runs signal handlers on its main thread, so that thread's connections are the ones to stop."""
    if threading.current_thread() is threading.main_thread():
        _connections.add(connection)
    return connection


@contextlib.contextmanager
def on_ctrl_c() -> Iterator[None]:
    """Leaves a handler that the program has installed for itself alone."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    except RuntimeError as error:
        if "interrupted" not in str(error):
            raise
        raise KeyboardInterrupt from error
    finally:
        if signal.getsignal(signal.SIGINT) is _interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(number: int, frame: FrameType | None) -> None:
    for connection in list(_connections):
        with contextlib.suppress(duckdb.Error):
            connection.interrupt()
    signal.default_int_handler(number, frame)
