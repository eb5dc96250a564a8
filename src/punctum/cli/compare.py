"""``punctum compare``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from punctum.base.errors import InputError
from punctum.cli.options import Out, finish, progress_bar
from punctum.fish.comparison.settings import AlignSettings, ColumnSettings, CompareSettings

if TYPE_CHECKING:
    from punctum.study.fish.compare.inputs import Source


def command(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="STUDY_OR_TABLES...",
            help="A fish study's folder, or tables of points on the template: one for each group, "
            "or any number with a 'group' column. A 'fish' column names the larvae.",
        ),
    ],
    out: Out,
    settings: CompareSettings,
    ends: AlignSettings,
    columns: ColumnSettings,
    mask: Annotated[
        Path | None, typer.Option(help="A picture of the body, if the template is your own.")
    ] = None,
    reference: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="X Y",
            help="The point that distances are measured from, in the tables' coordinates. By "
            "default it is the middle of the yolk, or of a study's injection region.",
        ),
    ] = None,
    all_figures: Annotated[
        bool,
        typer.Option("--all-figures", help="Also draw the figure of every test, for each pair."),
    ] = False,
) -> None:
    """Test whether groups of larvae differ in where their foci settle, and find where."""
    from punctum.fish.comparison.analysis import analyse
    from punctum.study.fish.compare.inputs import aligned
    from punctum.study.fish.compare.output import compare_output

    source = _read(inputs, mask, ends, columns)
    start = aligned([reference[::-1]], ends, source.template)[0] if reference else source.site
    with progress_bar() as progress:
        analysis = analyse(source.cohort(settings.time_point), settings, start, progress)
    output = source.credited(compare_output(analysis, diagnostics=all_figures))
    given = {"inputs": inputs, "mask": mask} | ends.to_dict() | columns.to_dict()
    read = (*source.files, mask) if mask else source.files
    finish(replace(output, settings=output.settings | given, inputs=read), out)


def _read(
    inputs: list[Path], mask: Path | None, ends: AlignSettings, columns: ColumnSettings
) -> "Source":
    from punctum.store.record import STUDY_FILE
    from punctum.study.fish.compare.inputs import Source, read_mask, read_tables

    if not any(path.is_dir() or path.name == STUDY_FILE for path in inputs):
        source = Source.from_tables(read_tables(inputs), columns)
        return source.placed(None if mask is None else read_mask(mask), ends)
    if len(inputs) > 1 or mask is not None or ends != AlignSettings():
        raise InputError("A study is compared alone, and on its own template.")

    from punctum.store.places import study_of
    from punctum.study.fish.source import source_of
    from punctum.study.opening import open_study

    return source_of(open_study(study_of(inputs[0]) or inputs[0])).relabelled(columns)
