"""The shortlist that leaves nothing out."""

from collections.abc import Iterator

from knndb.common.arrays import Floats, Ints
from knndb.search.shortlists.base import Shortlist
from knndb.storage.session import Session


class ScanShortlist(Shortlist):
    def seed_widths(self, k: int) -> Iterator[int]:
        return iter(())

    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        return self.everything(session, rows)
