"""Pictures, drawn with matplotlib from the `plot` extra."""

import importlib
import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from knndb.common.errors import UsageError, require_extra
from knndb.storage.files import replacing

# matplotlib's settings are the whole program's.
_drawing = threading.RLock()


class Picture:
    """Made before the work starts, so that a bad name or a missing extra wastes none of it."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self._matplotlib = require_extra("matplotlib", "plot")
        self._path = None if path is None else Path(path)
        if self._path is not None and self._path.suffix.lower() not in (".png", ".svg"):
            raise UsageError(f"A picture's name must end in .png or .svg, not {self._path.name!r}.")

    def draw(self, kind: str, *subject: Any) -> Any:
        """`kind` names a module of this package. Returns the figure, and writes it if there is a path."""
        with self._in_style():
            figure = importlib.import_module(f"knndb.pictures.{kind}").draw(*subject)
            if self._path is not None:
                with replacing(self._path) as draft:
                    figure.savefig(draft, format=self._path.suffix[1:].lower())
        return figure

    def as_svg(self, kind: str, *subject: Any) -> bytes:
        with self._in_style(), io.BytesIO() as svg:
            self.draw(kind, *subject).savefig(svg, format="svg", metadata={"Date": None})
            return svg.getvalue()

    @contextmanager
    def _in_style(self) -> Iterator[None]:
        from knndb.pictures.style import RC

        with _drawing, self._matplotlib.rc_context(RC), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            yield
