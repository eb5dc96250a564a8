"""Write docs/command.md from the command's own help."""

from pathlib import Path

from typer.testing import CliRunner

from punctum.cli import app

PAGE = Path(__file__).parents[1] / "command.md"
INTRODUCTION = """# The command

`punctum` alone opens napari with the panels. Its commands need no display. Each writes
[a report with its tables and figures](formats/results.md) to `--out`. Bad input
is named with its cause, and the exit status is then not 0. So is whatever has no number; the rest
is still written.

A run's results replace all earlier results in `--out`, whichever command wrote them, and are
written whole or not at all. A study kept there stays, and so do your own files and the run's
inputs. If one of those, or a result that you have edited, is in the way, it is named and no result
is written.
"""


def page() -> str:
    sections = [INTRODUCTION]
    for command in app.registered_commands:
        arguments = [command.name, "--help"]
        text = CliRunner().invoke(app, arguments, prog_name="punctum", terminal_width=100).output
        sections.append(f"## punctum {command.name}\n\n```text\n{text}```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
