"""Figures of planted images, read back by other libraries."""

import base64
import io
import re
import tracemalloc
import xml.etree.ElementTree as ET
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import colormaps
from PIL import Image
from scipy import ndimage

from punctum.base.errors import InputError
from punctum.study.output import Output
from punctum.study.view.description import (
    Dots,
    Field,
    LabelImage,
    Outlines,
    Plane,
    View,
    Words,
    grid,
)
from punctum.study.view.files import write_view
from punctum.study.view.key import scale_bar
from punctum.study.view.marks import safe_colours
from punctum.study.view.page import Page
from punctum.study.view.pixels import blended
from punctum.study.view.plot import view_plot
from punctum.study.view.table import points_in_view
from punctum.study.writing import write_output

OKABE_ITO = {"#000000", "#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7"}
SVG = "{http://www.w3.org/2000/svg}"


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def view_of(image, *overlays, **more):
    return View(Field(0, 0, *image.shape[:2]), [Plane("image", image, (0, 255))], overlays, **more)


def drawn(view, folder):
    write_view(view, folder / "view.png")
    return np.asarray(Image.open(folder / "view.png")).astype(int)


def colourful(picture):
    return np.ptp(picture, axis=-1).astype(float)


def texts_of(view, folder):
    write_view(view, folder / "view.svg")
    return {text.text: text for text in ET.parse(folder / "view.svg").iter(f"{SVG}text")}


@pytest.mark.parametrize(
    ("shape", "width_mm", "zoom"),
    [((600, 2048), 85, 1), ((30, 50, 3), 85, 21), ((700, 1100), 180, 2), ((2500, 90), 85, 1)],
)
def test_every_pixel_is_kept_unsmoothed_at_300_dpi_or_more(tmp_path, shape, width_mm, zoom):
    image = noise(*shape)
    write_view(view_of(image, width_mm=width_mm), tmp_path / "a.png", tmp_path / "a.tif")
    png = Image.open(tmp_path / "a.png")
    picture, (rows, columns) = np.asarray(png), np.multiply(shape[:2], zoom)
    left = (png.width - columns) // 2
    assert (
        picture[:rows, left : left + columns]
        == np.atleast_3d(image).repeat(zoom, 0).repeat(zoom, 1)
    ).all()
    assert np.array_equal(tifffile.imread(tmp_path / "a.tif"), picture)
    for dpi in (png.info["dpi"][0], float(Image.open(tmp_path / "a.tif").info["dpi"][0])):
        assert dpi >= 300
        assert png.width / dpi * 25.4 == pytest.approx(width_mm, abs=0.01)


@pytest.mark.parametrize("side", [60, 1100])
def test_rings_and_outlines_sit_on_their_pixels(tmp_path, side):
    labels = np.zeros((side, side), int)
    labels[40:45, 12:19] = 7
    square = np.array([(10, 40), (10, 50), (20, 50), (20, 40), (10, 40)], float)
    overlays = [
        Dots("a", "cyan", np.array([(20.25, 21.0)]), np.array([10.0])),
        Outlines("b", "red", [square]),
        LabelImage("c", "lime", labels),
    ]
    view = replace(
        view_of(np.zeros((side, side), np.uint8), *overlays), field=Field(3, 5, side, side)
    )
    zoom = Page.of(view).zoom
    ink = colourful(drawn(view, tmp_path)[: (side - 3) * zoom])
    parts, n = ndimage.label(ink > 0)
    centres = np.array(ndimage.center_of_mass(ink, parts, range(1, n + 1)))
    planted = np.array([(15, 45), (20.25, 21), (42, 15)]) - (3, 5)
    assert centres == pytest.approx((planted + 0.5) * zoom - 0.5, abs=0.1)
    rows, columns = ndimage.find_objects(parts)[2]
    assert (columns.stop - columns.start) - (rows.stop - rows.start) == 2 * zoom
    listed = points_in_view(view)[["figure_y_px", "figure_x_px"]].to_numpy()[0]
    assert listed == pytest.approx(ndimage.center_of_mass(ink, parts, 2), abs=0.1)


def test_a_turned_image_loses_no_pixel():
    image = np.stack([*np.indices((200, 200), np.uint8), np.zeros((200, 200), np.uint8)], -1)
    c = s = np.sqrt(0.5)
    plane = Plane("image", image, (0, 255), np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]]))
    view = View(Field(-150, -400, 150, 700), [plane])
    picture = blended([plane], view.field, Page.of(view).zoom)
    assert len(np.unique(picture[picture[..., 2] == 0] @ [256, 1, 0])) == 200 * 200


def test_planes_blend_by_their_contrast_gamma_and_opacity():
    grey = Plane("body", np.full((2, 2), 300, np.uint16), (100, 600))
    greens = np.linspace((0, 0, 0, 1), (0, 1, 0, 1), 256)
    dye = Plane("dye", np.array([[0.25, np.nan]] * 2), (0, 1), colours=greens, gamma=0.5)

    def row(**look):
        return blended([grey, replace(dye, **look)], Field(0, 0, 2, 3), 1)[0].tolist()

    assert row(blending="additive") == [[102, 230, 102], [102] * 3, [255] * 3]
    assert row(opacity=0.5)[0] == pytest.approx([51, 115, 51], abs=1)
    assert row(blending="minimum")[0] == [0, 102, 0]
    assert row(blending="multiplicative")[0] == [0, 51, 0]


@given(st.integers(1, 30_000), st.floats(0.01, 50_000))
def test_the_scale_bar_is_round_and_true(width, pixel_size_nm):
    pixels, words = scale_bar(View(Field(0, 0, 9, width), pixel_size_nm=pixel_size_nm))
    number, unit = words.split()
    assert number.strip("0.") in ("1", "2", "5")
    assert float(number) * {"nm": 1, "µm": 1000}[unit] == pytest.approx(pixels * pixel_size_nm)
    assert 0.099 < pixels / width < 0.251


@pytest.mark.parametrize(("size", "words", "length"), [(0.8, "200 nm", 250), (None, "200 px", 200)])
def test_the_drawn_scale_bar_is_as_long_as_it_says(tmp_path, size, words, length):
    view = view_of(noise(100, 1200), pixel_size_nm=size)
    strip = drawn(view, tmp_path)[100:, :, 0]
    bar = ndimage.binary_opening(strip < 128, np.ones((3, 100)))
    assert bar.sum(axis=1).max() == pytest.approx(length, abs=1)
    assert list(texts_of(view, tmp_path)) == [words]


def test_a_heatmap_has_the_colour_that_its_bar_gives_its_value(tmp_path):
    colours = colormaps["viridis"](np.arange(256))
    heat = Plane("heat", np.full((5, 10), 30.0), (0, 80), grid(10, 4.5), colours, unit="Per µm²")
    plain = view_of(np.full((50, 100), 200, np.uint8))
    view = replace(plain, planes=[*plain.planes, replace(heat, opacity=0.5)])
    texts, picture = texts_of(view, tmp_path), drawn(view, tmp_path)
    assert picture[0, 0] == pytest.approx(100 + 127.5 * colours[96, :3], abs=1.5)
    assert {"Per µm²", "0", "20", "40", "80"} <= set(texts)
    per_pt = picture.shape[1] / (85 / 25.4 * 72)
    x = (float(texts["20"].get("x")) + float(texts["40"].get("x"))) / 2 * per_pt
    column = picture[550:, round(x)]
    assert column[colourful(column).argmax()] == pytest.approx(picture[0, 0], abs=3)


def test_vector_files_hold_the_whole_image_and_editable_text(tmp_path):
    image, place = noise(300, 1100), np.array([(50.0, 60.0)])
    dots = [Dots(name, "cyan", at, np.ones(1)) for name, at in (("$a<b$", place), ("no", -place))]
    view = view_of(image, *dots, Words(["tail", "covered"], place.repeat(2, 0)), pixel_size_nm=5.0)
    assert set(texts_of(view, tmp_path)) == {"$a<b$", "tail", "1 µm"}
    (held,) = ET.parse(tmp_path / "view.svg").iter(f"{SVG}image")
    png = base64.b64decode(held.get("{http://www.w3.org/1999/xlink}href").split(",")[1])
    assert np.array_equal(Image.open(io.BytesIO(png)), image)
    across, down = 85 / 25.4 * 72 * np.array([1, 300 / 1100])
    svg = ET.parse(tmp_path / "view.svg")
    (ring, _) = (x for x in svg.iter(f"{SVG}path") if "stroke: #56b4e9" in x.get("style", ""))
    frame = svg.find(f".//*[@id='{ring.get('clip-path')[5:-1]}']/{SVG}rect")
    for box in (held, frame):
        sides = [float(box.get(name)) for name in ("x", "y", "width", "height")]
        assert sides == pytest.approx([0, 0, across, down], abs=1e-3)
    corners = np.array(re.findall(r"[\d.]+", ring.get("d")), float).reshape(-1, 2)
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    assert centre * 1100 / across == pytest.approx([60.5, 50.5], abs=0.01)

    write_view(view, tmp_path / "view.pdf")
    pdf = (tmp_path / "view.pdf").read_bytes()
    index = pdf[int(re.findall(rb"startxref\s+(\d+)", pdf)[-1]) :]
    number, start = re.match(rb"xref\n0 1\n.{19}\n(\d+) 1\n(\d{10})", index).groups()
    assert b"/I1 %s 0 R" % number in pdf and b"/FontFile2" in pdf
    head, _, stream = pdf[int(start) :].partition(b"stream\n")
    assert head.startswith(number + b" 0 obj") and b"/Width 1100 /Height 300" in head
    rows = np.frombuffer(zlib.decompress(stream[: int(head.split()[-2])]), np.uint8)
    assert np.array_equal(rows.reshape(300, -1)[:, 1:].cumsum(axis=0, dtype=np.uint8), image)
    # PDF counts upwards, and lays an image's first row at the top of the square that it is given.
    page = zlib.decompressobj().decompress(pdf.partition(b"stream\n")[2])
    placed = re.search(rb"q 1 0 0 1 (\S+)\s(\S+)\scm([^c]*)cm\s/I1\sDo", page)
    height = float(re.search(rb"/MediaBox \[ 0 0 \S+ (\S+)", pdf)[1])
    numbers = np.array([placed[1], placed[2], *placed[3].split()], float)
    assert numbers == pytest.approx([0, height - down, across, 0, 0, down, 0, 0], abs=1e-3)


def test_eight_labels_have_eight_safe_colours_and_a_legend_clear_of_the_image(tmp_path):
    wishes = ["cyan", "magenta", "lime", "orange", "yellow", "violet", "red", "blue"]
    assert set(safe_colours(wishes).values()) == OKABE_ITO
    place, size = np.array([(50.0, 50.0)]), np.ones(1)
    dots = [Dots(f"{wish} " * 3 * n, wish, place, size) for n, wish in enumerate(wishes, 1)]
    picture = drawn(view_of(np.full((100, 1100), 90, np.uint8), *dots), tmp_path)
    assert (picture[:100, 70:] == 90).all()
    assert (picture[100:, [0, -1]] == 255).all() and (picture[-1] == 255).all()


def test_a_montage_is_refused_at_once_or_shrunk_and_a_field_of_it_is_cheap(tmp_path):
    view = view_of(np.broadcast_to(np.uint8(7), (16_000, 16_000)))
    tracemalloc.start()
    with pytest.raises(InputError, match=r"16,000 x 16,000 px.*100 million"):
        write_view(view, tmp_path / "view.png")
    write_view(replace(view, field=Field(9000, 9000, 9500, 10_100)), tmp_path / "field.png")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6
    assert [path.name for path in tmp_path.iterdir()] == ["field.png"]
    assert "4 times smaller" in view_plot(replace(view, may_shrink=True), "", "").caption


def test_a_report_holds_only_a_small_copy(tmp_path):
    table = pd.DataFrame({"id": [4, 5]})
    dots = Dots("6 nm", "cyan", np.array([(9.0, 8.0), (-9.0, 8.0)]), np.ones(2), table=table)
    plot = view_plot(view_of(noise(500, 3000), dots), "Title", "Caption.", folded=True)
    write_output(Output("", "", figures={"overlay": plot}), tmp_path)
    assert Image.open(tmp_path / "figures/overlay.png").width == 3000
    small = re.search('src="data:image/jpeg;base64,(.*?)"', (tmp_path / "report.html").read_text())
    assert Image.open(io.BytesIO(base64.b64decode(small[1]))).width == 750
    assert pd.read_csv(tmp_path / "figures/overlay.csv").to_numpy().tolist() == [["6 nm", 8, 9, 4]]
