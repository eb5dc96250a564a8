"""Make the manual's screenshots from the simulated samples. Each file in shots/ stages one."""

import argparse
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SCREEN = (1366, 768)


def shoot(name: str, theme: str, folder: Path) -> None:
    os.environ["NAPARI_CONFIG"] = ""  # Neither read nor write the user's napari settings.
    import napari
    from PIL import Image
    from qtpy.QtTest import QTest

    from punctum.panels.kit.worker import wait_until_idle

    viewer = napari.Viewer(title="Punctum")
    viewer.theme = theme
    viewer.window.resize(*SCREEN)
    runpy.run_path(str(HERE / "shots" / f"{name}.py"))["stage"](viewer)
    wait_until_idle()
    QTest.qWait(300)
    picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)).convert("RGB")
    picture.save(folder / f"{name}.png", optimize=True)
    viewer.close()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--theme", default="dark")
    parser.add_argument("--out", type=Path, default=HERE.parent / "images")
    arguments = parser.parse_args()
    if len(arguments.names) == 1:
        with tempfile.TemporaryDirectory() as data:
            os.environ["XDG_DATA_HOME"] = data  # The user's unsaved work would be offered.
            shoot(arguments.names[0], arguments.theme, arguments.out)
        return 0
    names = arguments.names or sorted(path.stem for path in (HERE / "shots").glob("*.py"))
    command = [sys.executable, __file__, "--theme", arguments.theme, "--out", str(arguments.out)]
    return max(abs(subprocess.call([*command, name])) for name in names)


if __name__ == "__main__":
    sys.exit(main())
