"""FCS 2.0 to 3.1 files. FlowIO reads the keywords, and NumPy the events."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from flowio import FlowData
from flowio.exceptions import FCSParsingError
from numpy.typing import NDArray

from punctum.io.files import reading
from punctum.receptors.tubes import Channel, Tube

MAGIC = b"FCS"
SUFFIXES = (".fcs", ".lmd")
HEADER_BYTES = 58
MAX_MEGABYTES = 4000
BITS_BY_TYPE = {"I": range(8, 65, 8), "F": (32,), "D": (64,)}
# Float data saturate one step under their range, unless the range is too small to count steps.
MIN_STEPPED_RANGE = 256


@dataclass(frozen=True)
class _Encoding:
    """How one channel is stored, and how it is brought to a linear scale."""

    kind: str
    n_bytes: int
    big_endian: bool
    range: float
    decades: float
    zero: float
    gain: float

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
        return 2 ** min(math.ceil(math.log2(self.range)), 8 * self.n_bytes)


def is_fcs(path: Path) -> bool:
    """Whether a file is named as a flow cytometry file, or begins as one."""
    if path.suffix.lower() in SUFFIXES:
        return True
    with reading(path, "a table"), path.open("rb") as file:
        return re.match(MAGIC + rb"\d\.\d    ", file.read(10)) is not None


def read_fcs(path: str | Path) -> Tube:
    """Read the first data set of an FCS file: linear values, not compensated."""
    path = Path(path)
    with reading(path, "an FCS file", MAX_MEGABYTES):
        try:
            return _read(path)
        except (EOFError, FCSParsingError) as error:
            raise ValueError("it is cut short, and ends before its data do") from error
        except KeyError as error:
            raise ValueError(f"it has no readable ${error.args[0].upper()} keyword") from error


def _read(path: Path) -> Tube:
    flow = _keywords(path)
    text = {key: value.strip() for key, value in flow.text.items()}
    if text.get("mode", "L").upper() != "L":
        raise ValueError(f"it holds histograms ($MODE {text['mode']}), not single cells.")
    if flow.event_count < 1 or flow.channel_count < 1:
        raise ValueError("it holds no events.")
    encodings = [_encoding(text, number) for number in range(1, flow.channel_count + 1)]
    borders = np.cumsum([0] + [encoding.n_bytes for encoding in encodings]).tolist()
    n_bytes = flow.event_count * borders[-1]
    start, notes = _data_start(flow, n_bytes)
    events = np.fromfile(path, np.uint8, n_bytes, offset=start).reshape(flow.event_count, -1)

    names = [text[f"p{number}n"] for number in range(1, flow.channel_count + 1)]
    repeats = Counter(names)
    channels = tuple(
        Channel(
            name if repeats[name] == 1 else f"{name} #{i + 1}",
            partial(encoding.decode, events[:, borders[i] : borders[i + 1]]),
            text.get(f"p{i + 1}s", ""),
            _voltage(text.get(f"p{i + 1}v", "")),
            encoding.top,
        )
        for i, (name, encoding) in enumerate(zip(names, encodings, strict=True))
    )
    spillover = text.get("spillover") or text.get("spill", "")
    if spillover == "0":
        spillover = ""
    if text.get("comp") and not spillover:
        notes.append("its $COMP matrix names no channels, so it is not applied.")
    if int(text.get("nextdata", 0)):
        notes.append("it holds several data sets, and the first was read.")
    sentences = tuple(f"{path.name}: {note}" for note in notes)
    return Tube(path.name, flow.event_count, channels, spillover, True, sentences)


def _keywords(path: Path) -> FlowData:
    def parse(use_header_offsets: bool) -> FlowData:
        with path.open("rb") as file:
            header = file.read(HEADER_BYTES)
            if not header.startswith(MAGIC):
                raise ValueError("it does not begin with 'FCS'.")
            if len(header) < HEADER_BYTES:
                raise EOFError
            return FlowData(
                file,
                only_text=True,
                ignore_offset_error=True,
                ignore_offset_discrepancy=True,
                use_header_offsets=use_header_offsets,
                nextdata_offset=0,
            )

    # FlowIO refuses offsets past the file's end, and only one of the two pairs need be right.
    try:
        return parse(use_header_offsets=True)
    except FCSParsingError as error:
        try:
            return parse(use_header_offsets=False)
        except KeyError:
            raise error from None


def _encoding(text: Mapping[str, str], number: int) -> _Encoding:
    kind = text.get(f"p{number}datatype", text["datatype"]).upper()
    if kind not in BITS_BY_TYPE:
        raise ValueError(f"its $DATATYPE is '{kind}', and only I, F and D can be read.")
    bits = int(text[f"p{number}b"])
    if bits not in BITS_BY_TYPE[kind]:
        problem = "are not whole bytes" if bits % 8 else f"do not suit $DATATYPE {kind}"
        raise ValueError(f"its {bits}-bit values ($P{number}B) {problem}, and cannot be read.")
    order = [int(place) for place in text["byteord"].split(",")]
    if order not in (sorted(order), sorted(order, reverse=True)):
        raise ValueError(f"its byte order ($BYTEORD {text['byteord']}) cannot be read.")
    span = float(text[f"p{number}r"])
    decades, zero = map(float, text.get(f"p{number}e", "0,0").split(","))
    gain = float(text.get(f"p{number}g", 1))
    if (kind == "I" and span < 1) or not all(0 <= v < math.inf for v in (decades, zero, gain)):
        raise ValueError(f"the range, amplifier or gain of channel {number} is impossible.")
    return _Encoding(kind, bits // 8, order[0] > order[-1], span, decades, zero or 1, gain or 1)


def _data_start(flow: FlowData, n_bytes: int) -> tuple[int, list[str]]:
    """Choose between the two places that a file may give for its events."""
    header = flow.header["data_start"], flow.header["data_stop"]
    keywords = int(flow.text.get("begindata", 0)), int(flow.text.get("enddata", 0))

    def spare(span: tuple[int, int]) -> int:
        return span[1] - span[0] + 1 - n_bytes

    only_keywords_fit = abs(spare(keywords)) <= 1 < abs(spare(header))
    chosen = keywords if header[0] == 0 or only_keywords_fit else header
    if chosen[0] <= 0:
        raise ValueError("it does not say where its events begin.")
    if chosen[0] + n_bytes > flow.file_size or (chosen[1] > 0 and spare(chosen) < -1):
        raise ValueError(f"it is cut short, with fewer than the {flow.event_count:,} events named.")
    notes = []
    if header[0] and keywords[0] and header[0] != keywords[0]:
        source = "header" if chosen == header else "$BEGINDATA keyword"
        notes.append(f"it gives two places for its events, and that of the {source} was used.")
    if spare(chosen) > n_bytes // flow.event_count:
        notes.append(f"it has room for more than the {flow.event_count:,} events that were read.")
    return chosen[0], notes


def _voltage(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
