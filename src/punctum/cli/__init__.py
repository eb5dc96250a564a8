"""The ``punctum`` command."""

import atexit
import gc
from typing import Annotated

import typer

from punctum.cli import compare, fish, gold, receptors, vegf
from punctum.cli.options import as_command

NEW_OBJECTS_BETWEEN_COLLECTIONS = 20_000

# Plain help, since loading rich would take longer than all the rest of ``--help``.
app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

for module in (gold, fish, compare, receptors, vegf):
    app.command(module.__name__.rpartition(".")[2])(as_command(module.command))


@app.callback(invoke_without_command=True)
def main(
    context: typer.Context,
    sample: Annotated[
        bool, typer.Option("--sample", help="Start on a simulated micrograph.")
    ] = False,
) -> None:
    """Gold particles, zebrafish metastases, receptor counts and VEGF simulation.

    With no command, open napari with Punctum's panels.
    """
    if context.invoked_subcommand is None:
        from punctum.cli.window import start

        start(sample)
    else:
        _spare_the_collector(context)


def _spare_the_collector(context: typer.Context) -> None:
    """Save the fifth of a second that goes on searching the libraries' objects for garbage."""
    usual = gc.get_threshold()
    gc.set_threshold(NEW_OBJECTS_BETWEEN_COLLECTIONS)
    context.call_on_close(lambda: gc.set_threshold(*usual))
    atexit.register(gc.freeze)
