"""The events of FCS 2.0 to 3.1 files."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from punctum.io.fcs_keywords import DataSet, data_sets
from punctum.io.files import reading
from punctum.receptors.tubes import Channel, Detector, Tube

SUFFIXES = (".fcs", ".lmd")
MAX_MEGABYTES = 4000
BITS_BY_TYPE = {"I": range(1, 65), "F": (32,), "D": (64,)}
# Float data saturate one step under their range, unless the range is too small to count steps.
MIN_STEPPED_RANGE = 256


@dataclass(frozen=True)
class _Encoding:
    """How one channel is stored, and how it is brought to a linear scale."""

    kind: str
    bits: int
    big_endian: bool
    range: float
    decades: float
    zero: float
    gain: float

    @property
    def n_bytes(self) -> int:
        return math.ceil(self.bits / 8)

    def decode(self, stored: NDArray[np.uint8]) -> NDArray[np.float64]:
        order = ">" if self.big_endian else "<"
        if self.kind != "I":
            return self.scale(stored.view(f"{order}f{self.n_bytes}")[:, 0])
        size = 1 << (self.n_bytes - 1).bit_length()
        if spare := size - self.n_bytes:
            stored = np.pad(stored, [(0, 0), (spare, 0) if self.big_endian else (0, spare)])
        # Instruments keep flags in the bits above the range.
        return self.scale(stored.view(f"{order}u{size}")[:, 0] & (self._n_steps - 1))

    def scale(self, raw: np.ndarray) -> NDArray[np.float64]:
        # Float data are linear already, whatever their amplifier keyword says.
        if self.kind == "I" and self.decades > 0:
            return self.zero * 10 ** (raw * (self.decades / self.range))
        return np.divide(raw, self.gain, dtype=float)

    @property
    def top(self) -> float:
        if self.kind == "I":
            return float(self.scale(np.array([min(self.range, self._n_steps) - 1.5]))[0])
        if self.range <= 0:
            return math.inf
        return (self.range - (self.range >= MIN_STEPPED_RANGE)) / self.gain

    @property
    def _n_steps(self) -> int:
        return 2 ** min(math.ceil(math.log2(self.range)), self.bits)


def is_fcs(path: Path) -> bool:
    """Whether a file is named as a flow cytometry file, or begins as one."""
    if path.suffix.lower() in SUFFIXES:
        return True
    with reading(path, "a table"), path.open("rb") as file:
        return re.match(rb"FCS\d\.\d    ", file.read(10)) is not None


def count_data_sets(path: Path) -> int:
    """Return how many tubes or wells an FCS file holds."""
    with reading(path, "an FCS file", MAX_MEGABYTES):
        return len(data_sets(path))


def read_fcs(path: str | Path, data_set: int | None = None) -> Tube:
    """Read a flow cytometry file, of FCS 2.0 to 3.1.

    Parameters
    ----------
    path
        A file of up to 4,000 MB.
    data_set
        Which tube of a file that holds several, counted from 1. By default it is the first, and a
        note says so.

    Returns
    -------
    Tube
        The cells, on a linear scale and not compensated.
    """
    path = Path(path)
    with reading(path, "an FCS file", MAX_MEGABYTES):
        found = data_sets(path)
        if data_set is not None and not 1 <= data_set <= len(found):
            raise ValueError(f"it has no data set {data_set}, only {len(found)}")
        notes = []
        if data_set is None and len(found) > 1:
            notes.append(f"it holds {len(found)} data sets, and the first was read.")
        name = f"{path.name} [{data_set}]" if data_set and len(found) > 1 else path.name
        return _tube(path, name, found[(data_set or 1) - 1], notes)


def _tube(path: Path, name: str, data_set: DataSet, notes: list[str]) -> Tube:
    text = data_set.keywords
    if text.get("mode", "L").upper() != "L":
        raise ValueError(f"it holds histograms ($MODE {text['mode']}), not single cells.")
    numbers = range(1, int(data_set.required("par")) + 1)
    encodings = [_encoding(data_set, number) for number in numbers]
    events = _events(path, data_set, encodings, notes)
    borders = np.cumsum([0] + [encoding.n_bytes for encoding in encodings]).tolist()
    names = [data_set.required(f"p{number}n") for number in numbers]
    repeats = Counter(names)
    channels = tuple(
        Channel(
            detector if repeats[detector] == 1 else f"{detector} #{number}",
            partial(encoding.decode, events[:, borders[number - 1] : borders[number]]),
            text.get(f"p{number}s", ""),
            _detector(text, number, encoding),
            encoding.top,
        )
        for number, detector, encoding in zip(numbers, names, encodings, strict=True)
    )
    spillover = _spillover(text, [channel.name for channel in channels], notes)
    sentences = tuple(f"{name}: {note}" for note in notes)
    return Tube(name, len(events), channels, spillover, True, sentences)


def _encoding(data_set: DataSet, number: int) -> _Encoding:
    text = data_set.keywords
    kind = text.get(f"p{number}datatype", data_set.required("datatype")).upper()
    if kind not in BITS_BY_TYPE:
        raise ValueError(f"its $DATATYPE is '{kind}', and only I, F and D can be read.")
    bits = int(data_set.required(f"p{number}b"))
    if bits not in BITS_BY_TYPE[kind]:
        raise ValueError(f"its {bits}-bit values ($P{number}B) do not suit $DATATYPE {kind}.")
    order = [int(place) for place in data_set.required("byteord").split(",")]
    if order not in (sorted(order), sorted(order, reverse=True)):
        raise ValueError(f"its byte order ($BYTEORD {text['byteord']}) cannot be read.")
    span = float(data_set.required(f"p{number}r"))
    decades, zero = map(float, text.get(f"p{number}e", "0,0").split(","))
    gain = float(text.get(f"p{number}g", 1))
    if (kind == "I" and span < 1) or not all(0 <= v < math.inf for v in (decades, zero, gain)):
        raise ValueError(f"the range, amplifier or gain of channel {number} is impossible.")
    return _Encoding(kind, bits, order[0] > order[-1], span, decades, zero or 1, gain or 1)


def _events(
    path: Path, data_set: DataSet, encodings: list[_Encoding], notes: list[str]
) -> NDArray[np.uint8]:
    """Return a row of bytes for each event, in which each value has whole bytes of its own."""
    padded_bits = 8 * sum(encoding.n_bytes for encoding in encodings)
    packed_bits = sum(encoding.bits for encoding in encodings)
    spans = data_set.header_span, data_set.span("data")
    rooms = [last - first + 1 for first, last in spans if first > 0]
    if not rooms:
        raise ValueError("it does not say where its events begin.")
    if "tot" in data_set.keywords:
        n_events = int(data_set.keywords["tot"])
    elif packed_bits == padded_bits > 0:
        n_events = 8 * rooms[0] // padded_bits
    else:
        raise ValueError("it has no readable $TOT keyword")
    if n_events < 1 or not encodings:
        raise ValueError("it holds no events.")
    # Some instruments that declare 10 bits store each value in 16, and others pack them.
    is_packed = packed_bits < padded_bits and max(rooms) + 1 < n_events * padded_bits // 8
    n_bytes = math.ceil(n_events * (packed_bits if is_packed else padded_bits) / 8)
    start = _data_start(data_set, path.stat().st_size, n_events, n_bytes, notes)
    stored = np.fromfile(path, np.uint8, n_bytes, offset=start)
    return _unpacked(stored, n_events, encodings) if is_packed else stored.reshape(n_events, -1)


def _unpacked(
    stored: NDArray[np.uint8], n_events: int, encodings: list[_Encoding]
) -> NDArray[np.uint8]:
    order: Literal["big", "little"] = "big" if encodings[0].big_endian else "little"
    borders = np.cumsum([encoding.bits for encoding in encodings])
    bits = np.unpackbits(stored, count=n_events * borders[-1], bitorder=order)
    values = np.split(bits.reshape(n_events, -1), borders[:-1], axis=1)
    if order == "big":
        values = [np.pad(value, [(0, 0), (-value.shape[1] % 8, 0)]) for value in values]
    return np.hstack([np.packbits(value, axis=1, bitorder=order) for value in values])


def _data_start(
    data_set: DataSet, file_size: int, n_events: int, n_bytes: int, notes: list[str]
) -> int:
    """Choose between the two places that a file may give for its events."""
    header, keywords = data_set.header_span, data_set.span("data")

    def spare(span: tuple[int, int]) -> int:
        return span[1] - span[0] + 1 - n_bytes

    only_keywords_fit = keywords[0] > 0 and abs(spare(keywords)) <= 1 < abs(spare(header))
    chosen = keywords if header[0] <= 0 or only_keywords_fit else header
    start = data_set.origin + chosen[0]
    if start + n_bytes > file_size or (chosen[1] > 0 and spare(chosen) < -1):
        raise ValueError(f"it is cut short, with fewer than the {n_events:,} events named.")
    if header[0] > 0 and keywords[0] and header[0] != keywords[0]:
        source = "header" if chosen == header else "$BEGINDATA keyword"
        notes.append(f"it gives two places for its events, and that of the {source} was used.")
    if spare(chosen) > n_bytes // n_events:
        notes.append(f"it has room for more than the {n_events:,} events that were read.")
    return start


def _detector(text: dict[str, str], number: int, encoding: _Encoding) -> Detector:
    try:
        voltage = float(text.get(f"p{number}v", ""))
    except ValueError:
        voltage = None
    is_log = encoding.kind == "I" and encoding.decades > 0
    amplifier = f"log over {encoding.decades:g} decades" if is_log else "linear"
    return Detector(text.get("cyt"), voltage, encoding.gain, amplifier)


def _spillover(text: dict[str, str], names: list[str], notes: list[str]) -> str:
    """Return the matrix as ``$SPILLOVER`` writes it, or "" if the file has none."""
    stored = text.get("spillover") or text.get("spill", "0")
    count, *fields = stored.strip(", ").split(",")
    if fields and count.strip() == str(len(fields)):
        notes.append("its compensation matrix names channels but has no numbers.")
    elif stored != "0":
        return stored
    percents = {
        (int(match[1]) - 1, int(match[2]) - 1): float(value)
        for key, value in text.items()
        if (match := re.fullmatch(r"dfc(\d+)to(\d+)", key)) and match[1] != match[2]
    }
    percents = {pair: percent for pair, percent in percents.items() if percent}
    if percents and any(key.startswith("@") for key in text):
        # Beckman Coulter's keywords begin with @. Its FCS 2.0 events are stored compensated.
        notes.append("the cytometer compensated its events before saving them.")
    elif percents:
        mixed = sorted({index for pair in percents for index in pair})
        rows = [[percents.get((a, b), 100 * (a == b)) / 100 for b in mixed] for a in mixed]
        named = [names[index] if 0 <= index < len(names) else index + 1 for index in mixed]
        return ",".join(map(str, [len(mixed), *named, *np.ravel(rows)]))
    elif text.get("comp"):
        notes.append("its $COMP matrix names no channels, so it is not applied.")
    return ""
