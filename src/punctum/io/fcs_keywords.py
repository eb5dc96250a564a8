"""The headers and keywords of an FCS file's data sets."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

HEADER_BYTES = 58
MAX_DATA_SETS = 10_000
CUT_SHORT = "it is cut short, and ends before its data do"


@dataclass(frozen=True)
class DataSet:
    """One data set. Its offsets count from ``origin``. Keys are in lower case, with no ``$``."""

    version: str
    origin: int
    header_span: tuple[int, int]
    keywords: dict[str, str]

    def required(self, key: str) -> str:
        """Return a keyword's value, or refuse the file."""
        if key not in self.keywords:
            raise ValueError(f"it has no readable ${key.upper()} keyword")
        return self.keywords[key]

    def span(self, segment: str) -> tuple[int, int]:
        """Return the first and last byte that the keywords give for "data" or "stext"."""
        first, last = (int(self.keywords.get(end + segment, 0)) for end in ("begin", "end"))
        return first, last


def data_sets(path: Path) -> list[DataSet]:
    """List a file's tubes, which are usually one."""
    with path.open("rb") as file:
        found = [_data_set(file, 0)]
        while (step := int(found[-1].keywords.get("nextdata", 0))) > 0:
            if len(found) == MAX_DATA_SETS:
                raise ValueError(f"it has more than {MAX_DATA_SETS:,} data sets")
            origin = found[-1].origin + step
            file.seek(origin)
            if file.read(3) != b"FCS":
                break  # A well that was exported alone may still point to the next.
            found.append(_data_set(file, origin))
    # Beckman Coulter's list mode files hold one tube twice, as FCS 2.0 and then as FCS 3.
    if [each.version[0] for each in found] == ["2", "3"]:
        return found[:1]
    return found


def _data_set(file: BinaryIO, origin: int) -> DataSet:
    file.seek(origin)
    header = file.read(HEADER_BYTES)
    if not header.startswith(b"FCS"):
        raise ValueError("it does not begin with 'FCS'")
    if len(header) < HEADER_BYTES:
        raise ValueError(CUT_SHORT)
    fields = [header[at : at + 8].strip(b" \0") or b"0" for at in range(10, 42, 8)]
    if not all(re.fullmatch(rb"-?\d+", field) for field in fields):
        raise ValueError("its header is damaged")
    text_start, text_end, data_start, data_end = map(int, fields)
    if not 0 < text_start < text_end:
        raise ValueError("its header does not say where its keywords are")
    text = _segment(file, origin, text_start, text_end)
    found = DataSet(header[3:6].decode("latin-1"), origin, (data_start, data_end), _pairs(text))
    first, last = found.span("stext")
    if 0 < first < last:
        more = _segment(file, origin, first, last)
        # Some instruments keep other things there, such as a zipped workspace.
        if more[0] == text[0]:
            found.keywords.update(_pairs(more) | found.keywords)
    return found


def _segment(file: BinaryIO, origin: int, first: int, last: int) -> str:
    if origin + last > file.seek(0, 2):
        raise ValueError(CUT_SHORT)
    file.seek(origin + first)
    stored = file.read(last - first + 1)
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored.decode("latin-1")


def _pairs(text: str) -> dict[str, str]:
    """Split keywords from values, leaving out those that are blank.

    A doubled delimiter is one that belongs to the value, but straight after a keyword it is an
    empty value, which the standard forbids and instruments write.
    """
    delimiter = re.escape(text[0])
    pair = f"([^{delimiter}]+){delimiter}((?:[^{delimiter}]|{delimiter * 2})*)(?:{delimiter}|$)"
    found = [
        (key.strip().lower(), value.replace(text[0] * 2, text[0]).strip())
        for key, value in re.findall(pair, text[1:])
    ]
    makers = {key: value for key, value in found if value and not key.startswith("$")}
    return makers | {key[1:]: value for key, value in found if value and key.startswith("$")}
