"""`serve`."""

import gc

import click

from knndb.cli.root import database, say
from knndb.common.errors import require_extra

_WAIT_SECONDS = 10
_USUAL_GARBAGE_THRESHOLD = 700


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address. Any but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one.")
@click.option("--token", envvar="KNNDB_TOKEN", show_envvar=True, help="A secret that every client must send.")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="A name that it goes by; needs a token.")
def serve(host: str, port: int, token: str | None, names: tuple[str, ...]) -> None:
    """Answer queries over HTTP, and review runs in a browser.

    A request waits 10 seconds for a locked file, or as long as --wait says.

    \b
    Example:
      knndb serve --port 8000
    """
    click.get_current_context().obj.setdefault("wait", _WAIT_SECONDS)
    with database(writes=True, shows_progress=False) as db:
        for module in "fastapi", "uvicorn":
            require_extra(module, "serve")
        from knndb.server import app, guard

        gc.set_threshold(_USUAL_GARBAGE_THRESHOLD)  # `main` puts collection off, which suits only a short command
        app.serve(db, guard.Admission(host, token, names), port, lambda address: say(f"Serving at {address}"))


COMMANDS = [serve]
