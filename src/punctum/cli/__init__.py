"""The ``punctum`` command."""

from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from punctum.cli.options import as_command

# Plain help, since loading rich would take longer than all the rest of ``--help``.
app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

for name in ("gold", "fish", "compare", "receptors", "vegf"):
    if find_spec(f"punctum.cli.{name}"):
        app.command(name)(as_command(import_module(f"punctum.cli.{name}").command))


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
