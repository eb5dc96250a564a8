"""A spillover matrix from a table or from an FCS file."""

from pathlib import Path

import numpy as np

from punctum.base.errors import InputError
from punctum.io.fcs import is_fcs, read_fcs
from punctum.io.files import reading
from punctum.io.tables import numbers_in, read_table
from punctum.receptors.spillover import Spillover

MAX_MEGABYTES = 5


def read_spillover(path: str | Path) -> Spillover:
    """Read a column for each channel and a row for each dye, in fractions or in percent.

    A first column may name the rows. Without one they are in the order of the columns.
    """
    path = Path(path)
    if is_fcs(path):
        if (stored := read_fcs(path).stored_spillover()) is None:
            raise InputError(f"{path.name} holds no compensation matrix.")
        return stored
    with reading(path, "a spillover matrix", MAX_MEGABYTES):
        table = read_table(path)
        if table.shape[1] - len(table) not in (0, 1):
            raise ValueError("it needs as many rows as it has channels")
        headings = list(table.columns[-len(table) :])
        channels = [_detector(heading) for heading in headings]
        matrix = np.column_stack([numbers_in(table, heading, path) for heading in headings])
        if table.shape[1] > len(table):
            dyes = [_detector(label) for label in table.iloc[:, 0]]
            if sorted(dyes) == sorted(channels):
                matrix = matrix[[dyes.index(channel) for channel in channels]]
        if not any(np.allclose(matrix.diagonal(), whole) for whole in (1, 100)):
            raise ValueError("each dye's own channel must hold 1, or 100 for percent")
    try:
        return Spillover.of(channels, matrix / matrix[0, 0].round())
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def _detector(label: object) -> str:
    """FlowJo writes ``FITC-A :: CD4``, and FlowKit begins its headings with ``#``."""
    return str(label).partition("::")[0].strip("# ")
