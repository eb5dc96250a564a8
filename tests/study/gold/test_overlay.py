import numpy as np
import pandas as pd
import pytest
from PIL import Image
from printing import assert_fit_to_print

from punctum.gold.settings import GoldSettings
from punctum.spatial.corrections import from_marked
from punctum.store.points import PointTable
from punctum.study.gold.analysis import analyse
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.plots.overlay import overlay_plot, overlay_view
from punctum.study.output import Output
from punctum.study.writing import write_figure


def test_each_size_is_ringed_in_its_own_colour_at_full_resolution(tmp_path):
    points = pd.DataFrame({"y": [50, 300, 90], "x": [70, 900, 1900], "diameter_px": [12, 12, 24]})
    image = np.full((400, 2048), 200, np.uint8)
    image[::2] = 100
    specimen = Micrograph("cell", image.shape, PointTable(from_marked(points)), pixel_size_nm=0.5)
    plot = overlay_plot(analyse(specimen, GoldSettings(diameter="6nm, 12nm", length="9nm")), image)
    assert_fit_to_print(Output("", "", figures={"overlay": plot}))
    write_figure(plot, tmp_path / "overlay.png", tmp_path / "overlay.svg")

    picture = np.asarray(Image.open(tmp_path / "overlay.png"))
    assert picture[:400, 500, 0].tolist() == [0, 255] * 200
    rims = [picture[y, x + round(0.85 * size + 3.6)] for y, x, size in points.to_numpy()]
    sky_blue, reddish_purple = (86, 180, 233), (204, 121, 167)
    assert np.array(rims) == pytest.approx(np.array([sky_blue, sky_blue, reddish_purple]), abs=2)
    svg = (tmp_path / "overlay.svg").read_text()
    assert all(f">{text}</text>" in svg for text in ("6 nm", "12 nm", "200 nm"))
    assert pd.read_csv(tmp_path / "overlay.csv")["legend"].tolist() == ["6 nm", "6 nm", "12 nm"]


@pytest.mark.parametrize(("pool", "name"), [(False, "Footprints of 6 nm"), (True, "Footprints")])
def test_footprints_say_which_label_they_are_of(pool, name):
    points = pd.DataFrame({"y": 50, "x": [20, 30, 150], "diameter_px": [6, 6, 12]})
    specimen = Micrograph("cell", (99, 200), PointTable(from_marked(points)), pixel_size_nm=1.0)
    settings = GoldSettings(diameter="6nm, 12nm", length="15nm", pool_labels=pool)
    overlays = overlay_view(analyse(specimen, settings), None).overlays
    (footprints,) = (own for own in overlays if own.name.startswith("Footprints"))
    assert footprints.name == name
    assert footprints.lines[0][:, 1].min() < 20 < 30 < footprints.lines[0][:, 1].max() < 50
