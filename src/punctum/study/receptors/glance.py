"""All that a window shows of one tube, as far as it can be had."""

from contextlib import suppress
from dataclasses import dataclass

from punctum.base.errors import InputError
from punctum.receptors.tubes import Tube
from punctum.study.receptors.populations import UNGATED, Population, as_measured, read_tube
from punctum.study.receptors.record import TubeRecord
from punctum.study.receptors.results import Result, result_of


@dataclass(frozen=True, eq=False)
class Glance:
    """``sizes`` counts the cells of each gate. Without a ``result`` there is a ``problem``."""

    tube: Tube | None
    detector: str
    sizes: dict[str, int]
    result: Result | None
    problem: str


def glance_at(record: TubeRecord, population: Population) -> Glance:
    """Read and gate a tube, and count one population."""
    tube, detector, sizes, source = None, record.channel, {}, record.source()
    # Whatever stops these also stops the count, which then names it.
    with suppress(InputError):
        tube = read_tube(source)
        detector = population.stains[0].detector()
    for gate in (UNGATED, *record.own_gates):
        with suppress(InputError):
            cells = as_measured(source, record.spillover, population.method.signal)
            sizes[gate.name] = int(gate.contains(cells).sum())
    try:
        return Glance(tube, detector, sizes, result_of(population), "")
    except InputError as error:
        return Glance(tube, detector, sizes, None, str(error))
