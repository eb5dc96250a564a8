"""What the commands share: options made from settings, progress, errors and writing.

A command is a function whose parameters are typer's, or are annotated with a ``Settings`` class::

    def command(file: Path, out: Out, settings: SearchSettings) -> None:
        with progress_bar() as progress:
            output = ...
        finish(output, out)
"""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from punctum.base.progress import Progress
from punctum.base.settings import Setting, Settings, describe
from punctum.base.text import error_text

if TYPE_CHECKING:
    from punctum.study.output import Output

Out = Annotated[Path, typer.Option("--out", help="Folder for the results.", file_okay=False)]


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Give each setting its own option, and report bad input in one line with exit status 1."""
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    classes = {
        parameter.name: parameter.annotation
        for parameter in parameters
        if inspect.isclass(parameter.annotation) and issubclass(parameter.annotation, Settings)
    }
    options = {field.name: _option(field) for cls in classes.values() for field in describe(cls)}
    own = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.name not in classes]

    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        try:
            settings = {name: cls.from_dict(arguments) for name, cls in classes.items()}
            function(**{p.name: arguments[p.name] for p in own}, **settings)
        except (ValueError, OSError, MemoryError) as error:
            typer.echo(f"Error: {error_text(error)}", err=True)
            raise typer.Exit(1) from error

    signature = inspect.Signature([*own, *options.values()])
    command.__signature__ = signature  # type: ignore[attr-defined]
    command.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
    return command


def given_options(context: typer.Context, settings: Settings) -> dict[str, Any]:
    """Return the settings that the user typed, as opposed to those left at their defaults."""
    return {
        name: value
        for name, value in settings.to_dict().items()
        if getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"
    }


def _option(field: Setting) -> inspect.Parameter:
    kind: Any = Literal[field.choices] if field.choices else field.kind
    text = f"{field.help} ({field.unit})" if field.unit else field.help
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[kind | None if field.optional else kind, typer.Option(help=text)],
    )


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress on standard error: a bar in a terminal, and a line a tenth in a log."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    label = bars.TextColumn("{task.description}", markup=False)
    columns = (bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn(), label)
    tenths_logged = 0

    def report(fraction: float, text: str) -> None:
        nonlocal tenths_logged
        bar.update(task, completed=fraction, description=text)
        if not console.is_terminal and int(10 * fraction) > tenths_logged:
            tenths_logged = int(10 * fraction)
            typer.echo(f"{fraction:4.0%} {text}", err=True)

    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        yield report


def finish(output: "Output", folder: Path) -> None:
    """Write an output, and `announce` it."""
    from punctum.study.writing import write_output

    write_output(output, folder)
    announce(output, folder)


def announce(output: "Output", folder: Path) -> None:
    """Print the words of an output that has been written. If it has problems, exit with 1."""
    from punctum.study.output import REPORT_FILE

    for problem in output.all_problems:
        typer.echo(f"Problem: {problem}", err=True)
    further = [f"{name}: {part.summary}" for name, part in output.subfolders.items()]
    for line in (output.summary, *further, *output.notes, f"See {folder / REPORT_FILE}"):
        typer.echo(line)
    if output.all_problems:
        raise typer.Exit(1)
