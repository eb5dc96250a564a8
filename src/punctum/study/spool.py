"""A table too long to hold in memory, which arrives a part at a time and in any order."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from punctum.study.output import LongTable

FIRST_COLUMNS = ("image", "group")


class Spool:
    """Keeps the parts in a scratch folder. They may differ in their columns."""

    def __init__(self, scratch: Path) -> None:
        scratch.mkdir()
        self._scratch = scratch
        self._columns: dict[int, list[str]] = {}

    def put(self, place: int, part: pd.DataFrame) -> None:
        """Store the part that has this place in the table."""
        part.to_pickle(self._scratch / str(place))
        self._columns[place] = list(part.columns)

    def whole(self) -> pd.DataFrame:
        """Return the table."""
        header, *parts = self._parts()
        return pd.concat(parts, ignore_index=True) if parts else header

    def long_table(self) -> LongTable:
        """Return the table, to be read a part at a time."""
        return LongTable(list(next(self._parts()).columns), self._parts)

    def _parts(self) -> Iterator[pd.DataFrame]:
        """Yield an empty table, and then every part that has rows, all with the same columns."""
        places = sorted(self._columns)
        names = [*FIRST_COLUMNS, *(name for n in places for name in self._columns[n])]
        columns = list(dict.fromkeys(names))
        yield pd.DataFrame(columns=columns)
        for place in places:
            if len(part := pd.read_pickle(self._scratch / str(place))):
                yield part.reindex(columns=columns)


@contextmanager
def spooling(names: Iterable[str]) -> Iterator[dict[str, Spool]]:
    """Yield a spool for each name, and clear them away afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        yield {name: Spool(Path(scratch, name)) for name in names}
