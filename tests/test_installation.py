"""The package as users get it: built, and installed away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")
CHECK = """
import sys
from npe2 import PluginManager
plugins = PluginManager.instance()
plugins.discover()
offered = plugins.get_manifest("napari-punctum").contributions
assert "numpy" not in sys.modules and "punctum" not in sys.modules
assert len(offered.widgets) == 8
sample = next(s for s in offered.sample_data if s.display_name == "Simulated micrograph")
assert sample.open()[0][0].ndim == 2
import punctum, punctum_manifest
assert punctum.__file__.startswith(sys.argv[1])
assert list(punctum_manifest.__path__)[0].startswith(sys.argv[1])
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_is_a_plugin_and_a_command(source, tmp_path):
    requirement = f"napari-punctum @ git+{ROOT.as_uri()}"
    if source == "wheel":
        run(UV, "build", "--python", sys.executable, "--out-dir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    run(
        UV, "pip", "install", "--python", sys.executable, "--no-deps", "--target", site, requirement
    )
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
    options = {"cwd": tmp_path, "env": environment | {"PYTHONPATH": str(site)}}
    run(sys.executable, "-c", CHECK, site, **options)
    run(site / "bin" / "punctum", "--sample", **options)
    assert pd.read_csv(tmp_path / "punctum-output" / "images.csv")["particles"][0] > 250
    assert (tmp_path / "punctum-output" / "figures" / "overlay.png").exists()


def test_help_loads_no_numeric_library():
    script = (
        "import sys, punctum.cli; print(sorted({'numpy', 'pandas', 'rich'} & set(sys.modules)))"
    )
    assert run(sys.executable, "-c", script).strip() == "[]"
