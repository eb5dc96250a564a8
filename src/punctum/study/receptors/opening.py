"""Finding a flow study, and what a run of the command makes of it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from punctum.base.errors import InputError
from punctum.io.spillover import read_spillover
from punctum.io.tables import read_table
from punctum.store.links import absolute
from punctum.store.places import DEFAULT_FOLDER, remember, study_in
from punctum.store.record import STUDY_FILE, Record
from punctum.store.results_folder import RECORD_FILE
from punctum.store.study import Study
from punctum.study.receptors.experiment import tubes_in
from punctum.study.receptors.gate_edits import with_gates
from punctum.study.receptors.homes import open_flow_study, study_of_sheet
from punctum.study.receptors.populations import read_tube
from punctum.study.receptors.protocol import Method, Protocol
from punctum.study.receptors.record import (
    BEADS,
    CONTROL,
    FILE,
    KIND,
    LOT_COLUMNS,
    Cutoff,
    TubeRecord,
    place_named,
)
from punctum.study.receptors.sheet import (
    Row,
    earlier_self,
    following,
    is_sheet,
    read_rows,
    tubes_from,
)


def study_meant(path: Path) -> Path | None:
    """Return the study that a folder, its ``study.json`` or its run's record stands for."""
    if path.name in (STUDY_FILE, RECORD_FILE):
        return study_in(path.parent)
    if not path.is_dir():
        return None
    beside_a_sheet = list(path.glob(f"{DEFAULT_FOLDER}-*/{STUDY_FILE}"))
    return study_in(beside_a_sheet[0]) if len(beside_a_sheet) == 1 else study_in(path)


def with_sheet(record: Record[TubeRecord], sheet: Path) -> Record[TubeRecord]:
    """Bring a study into line with a sheet, which it follows from then on."""
    tubes = tubes_from(read_rows(sheet), sheet.parent)
    return replace(following(record, tubes), source=absolute(sheet))


def with_protocol(record: Record[TubeRecord], protocol: Protocol) -> Record[TubeRecord]:
    """Take a protocol's settings, gates and compensation."""
    tubes = (with_gates_of(tube, protocol) for tube in record.specimens)
    return replace(record, settings=protocol.method.to_dict()).with_specimens(tubes)


def with_gates_of(tube: TubeRecord, protocol: Protocol) -> TubeRecord:
    """Give a tube a protocol's gates and compensation."""
    return replace(with_gates(tube, protocol.gates), spillover=protocol.spillover)


@dataclass(frozen=True)
class Request:
    """A run of the command. ``cells`` stand in for any that the sheet leaves empty."""

    files: Sequence[Path]
    out: Path
    cells: Row = field(default_factory=dict)
    settings: Mapping[str, object] = field(default_factory=dict)
    protocol: Path | None = None
    compensation: Path | None = None
    cutoff: float | None = None
    worksheet: str | None = None


@dataclass(frozen=True)
class Prepared:
    """What a request makes of its study. Nothing is written until `save`."""

    record: Record[TubeRecord]
    folder: Path
    study: Study[TubeRecord] | None
    notes: tuple[str, ...]

    def save(self) -> None:
        """Keep the study, unless a window has changed it meanwhile."""
        if self.study is None:
            Study(self.folder, self.record, TubeRecord).save_as(self.folder)
            if self.record.source is not None:
                remember(self.folder, [self.record.source.resolve()], follows=False)
        elif not self.study.exchange(self.study.record, self.record):
            raise InputError("The study changed during the run. Run it again.")


def prepare(request: Request) -> Prepared:
    """Find the study that a request means, and apply the request to a copy of its record."""
    first = request.files[0]
    given = study_meant(first) if len(request.files) == 1 else None
    sheet = first if len(request.files) == 1 and not given and is_sheet(first) else None
    home = given or (sheet and study_of_sheet(sheet))
    if not home and (request.out / STUDY_FILE).is_file():
        home = request.out
    study = open_flow_study(home) if home else None
    record = before = study.record if study else Record[TubeRecord](KIND, {})
    protocol = Protocol.load(request.protocol) if request.protocol else None

    if given and (options := [name for name, text in request.cells.items() if text]):
        option = options[0].replace("_", "-")
        raise InputError(f"--{option} cannot change a saved study. Change its sheet instead.")
    if given and record.source and record.source.is_file():
        sheet = record.source
    if sheet or not given:
        tubes = _listed(request, sheet, protocol)
        if not given and not any(earlier_self(record, tube) for tube in tubes):
            _refuse_lost_work(record, home, protocol)
            record = before = Record[TubeRecord](KIND, {})
        record = replace(following(record, tubes), source=sheet and absolute(sheet))
    if protocol is not None:
        record = with_protocol(record, protocol)
    settings = Method.from_dict({**record.settings, **request.settings}).to_dict()
    record = replace(record, settings=settings)
    if request.compensation is not None:
        matrix = read_spillover(request.compensation)
        record = record.with_specimens(replace(t, spillover=matrix) for t in record.specimens)
    if request.cutoff is not None:
        record = record.with_specimens(_with_cutoff(t, request.cutoff) for t in record.specimens)
    notes = () if protocol or home is None else _remembered(before, request, home)
    if sheet is not None:
        notes += read_table(sheet).attrs.get("notes", ())
    return Prepared(record, (home or request.out).resolve(), study, notes)


def _listed(request: Request, sheet: Path | None, protocol: Protocol | None) -> list[TubeRecord]:
    part = f" [{request.worksheet}]" if request.worksheet else ""
    rows = read_rows(sheet) if sheet else [{FILE: f"{path}{part}"} for path in request.files]
    folder = sheet.parent if sheet else Path()
    defaults = dict(request.cells)
    for role in (CONTROL, BEADS):
        if sheet and defaults.get(role):
            defaults[role] = str(absolute(defaults[role]))
    rows = [row | {c: text for c, text in defaults.items() if not row.get(c)} for row in rows]
    if protocol is not None and request.protocol is not None:
        earlier = json.loads(request.protocol.read_bytes())
        rows = [_with_earlier_files(row, folder, earlier, request, sheet) for row in rows]
        rows = [_with_channel(row, folder, protocol, request) for row in rows]
    if not sheet and any(row.get("bead_levels") and not row.get(BEADS) for row in rows):
        raise InputError('Bead levels need --beads. To go without, give --bead-levels "".')
    return tubes_from(rows, folder, by_path=sheet is not None)


def _with_earlier_files(
    row: Row, folder: Path, earlier: Mapping[str, object], request: Request, sheet: Path | None
) -> Row:
    """A run's record gives a tube of that run its control and beads, and is refused for others."""
    listed = earlier.get("tubes")
    tubes: list[Row] = listed if isinstance(listed, list) else []
    place = place_named(row[FILE], folder)
    same = [tube for tube in tubes if place_named(tube[FILE], folder) == place]
    if same and not sheet:
        channel = row.get("channel")
        own = next((tube for tube in same if tube["channel"] == channel), same[0])
        if channel and channel != own["channel"]:
            own = {column: text for column, text in own.items() if column not in LOT_COLUMNS}
        if "bead_levels" in request.cells:
            own = own | {"unused_levels": "", BEADS: own[BEADS] if row["bead_levels"] else ""}
        return own | row
    had_control = earlier.get(CONTROL) or any(tube[CONTROL] for tube in tubes)
    if had_control and not sheet and not row.get(CONTROL):
        raise InputError(
            f"The run in {request.protocol} subtracted a control, so give --control too. To go "
            "without, use a file from 'Save gates and settings…'."
        )
    return row


def _with_channel(row: Row, folder: Path, protocol: Protocol, request: Request) -> Row:
    """Give a row the protocol's channel if it has none, and that channel's bead values."""
    row = row | {"channel": row.get("channel") or protocol.channel}
    if row.get("bead_levels") or "bead_levels" in request.cells:
        return row
    if row["channel"] != protocol.channel:
        try:
            tube = read_tube(TubeRecord(row[FILE]).with_row(row, folder).source())
            if tube.channel(row["channel"]) is not tube.channel(protocol.channel):
                return row
        except InputError:
            return row  # The run names a file or channel that cannot be read.
    lot = protocol.beads
    unused = row.get("unused_levels", lot.unused_levels)
    return row | {"bead_levels": lot.bead_levels, "unused_levels": unused}


def _refuse_lost_work(
    record: Record[TubeRecord], home: Path | None, protocol: Protocol | None
) -> None:
    for tube in record.specimens:
        replaced = protocol is not None and tube.gates == protocol.gates
        is_gated_by_itself = tube.adjustments or tube.private_gates
        if (tube.gates and not replaced) or is_gated_by_itself or not tube.from_names:
            raise InputError(
                f"{home} holds a study of other files, with hand work. Choose another --out."
            )


def _with_cutoff(tube: TubeRecord, value: float) -> TubeRecord:
    cutoff = Cutoff.at(value, tube.scale_key)
    cutoffs = {gate.name: cutoff for gate in tube.counted_gates}
    return replace(tube, cutoffs=cutoffs, pool_cutoffs=cutoffs)


def _remembered(before: Record[TubeRecord], request: Request, home: Path) -> tuple[str, ...]:
    defaults, tubes = Method().to_dict(), tubes_in(before)
    kept = [
        f"{name} = {value}"
        for name, value in before.settings.items()
        if name not in request.settings and value != defaults.get(name)
    ]
    hand_work = {
        "its gates": any(tube.all_gates for tube in tubes),
        "its compensation": not request.compensation and any(tube.spillover for tube in tubes),
        "its cutoffs set by hand": request.cutoff is None and any(t.cutoffs for t in tubes),
    }
    kept += [words for words, has in hand_work.items() if has]
    return (f"Kept from the study in {home}: {', '.join(kept)}.",) if kept else ()
