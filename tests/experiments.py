"""Small simulated experiments on disk, and the command that runs them."""

from functools import cache

import pandas as pd
import tifffile
from typer.testing import CliRunner

from punctum.cli import app
from punctum.gold.micrographs import simulate_micrograph

SIDE = 130


@cache
def pixels(count):
    """A micrograph with so many particles of 10 px, in a row or two."""
    places = [(20 + 30 * (n // 4), 18 + 28 * (n % 4) + n // 4) for n in range(count)]
    return simulate_micrograph(
        (SIDE, SIDE), 10, count, points=places, strip=False, patch_cover=0
    ).image


def plant(folder, counts, pixel_size_nm=1.0):
    scale = {"resolution": (1 / (pixel_size_nm or 1),) * 2, "metadata": {"unit": "nm"}}
    for name, count in counts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(
            folder / name, pixels(count), imagej=True, **scale if pixel_size_nm else {}
        )
    return folder


def run(source, out, *options, status=0, command="gold"):
    arguments = [command, source, "--out", out, "--cores", 1, *options]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def column(out, name="particles", table="images"):
    return pd.read_csv(out / f"{table}.csv", index_col="image")[name].to_dict()


def write_blank_figure(plot, *paths):
    for path in (*paths, paths[0].with_suffix(".csv")):
        path.touch()


def skip_slow_parts(monkeypatch):
    """Draw no figures, and place particles at random only once."""
    monkeypatch.setattr("punctum.study.writing.write_figure", write_blank_figure)
    monkeypatch.setattr("punctum.gold.enrichment.MAX_PATTERNS", 1)
