import imagecodecs
import mrcfile
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile

from punctum.base.errors import InputError
from punctum.io.images import list_parts, read_image, read_image_info

GREY = np.random.default_rng(0).integers(0, 255, (20, 30), dtype=np.uint8)
AMT = "AMT Camera System\r8000\rImaging\rXpixCal={0}\rYpixCal={0}\rUnit={1}\r##fv3"


def test_real_files_give_the_recorded_shape_type_and_size(data_dir):
    for row in pd.read_csv(data_dir / "formats/expected.csv").itertuples():
        image = read_image(data_dir / "formats" / row.file)
        assert "x".join(map(str, image.data.shape)) == row.shape
        assert image.data.dtype == row.dtype
        if "JEOL" in row.file:
            # The file holds a line that JEOL's software measured. The table rounds its dpi.
            line_px = np.hypot(501.8139 - 458.364624, 504.808838 - 382.3432)
            assert image.pixel_size_nm * line_px == pytest.approx(237.86, abs=0.01)
        elif row.pixel_y_nm == row.pixel_x_nm:
            assert image.pixel_size_nm == pytest.approx(row.pixel_x_nm, rel=1e-5), row.file
        else:
            assert image.pixel_size_nm is None, row.file
        assert ("oblong" in image.message) == (abs(row.pixel_y_nm - row.pixel_x_nm) > 0)
    assert read_image(data_dir / "gold/uclm_spine1.tif").pixel_size_nm is None


def imagej(unit, y, x):
    return {"imagej": True, "resolution": (1 / x, 1 / y), "metadata": {"unit": unit}}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (imagej("nm", 0.050714, 0.050702), 0.050708),
        (imagej("\\u00B5m", 0.002, 0.002), 2),
        (imagej("nm", 1, 2), None),
        (imagej("inch", 1 / 72, 1 / 72), None),
        (imagej("pixel", 1, 1), None),
        ({"resolution": (173, 173), "resolutionunit": "inch"}, None),
        ({"resolution": (118, 118), "resolutionunit": "centimeter"}, None),
        ({"resolution": (5e6, 5e6), "resolutionunit": "centimeter", "compression": "lzw"}, 2),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}}, 500),
        ({"ome": True}, None),
        ({"description": AMT.format(2520.4, "um"), "metadata": None}, 1000 / 2520.4),
        ({"description": AMT.format(65.5, "micron"), "metadata": None}, 1000 / 65.5),
        ({"description": AMT.format(0, "um"), "metadata": None}, None),
    ],
)
def test_a_tiffs_pixel_size_is_right_or_unknown(tmp_path, options, expected):
    tifffile.imwrite(tmp_path / "a.TIF", GREY, **options)
    image = read_image(tmp_path / "a.TIF")
    assert image.pixel_size_nm == pytest.approx(expected)
    np.testing.assert_array_equal(image.plane(), GREY)


@pytest.mark.parametrize(("angstrom", "expected"), [(6.5, 0.65), (1, None), (0, None)])
def test_mrc(tmp_path, angstrom, expected):
    mrcfile.write(tmp_path / "a.mrc", GREY.astype("float32"), voxel_size=angstrom)
    image = read_image(tmp_path / "a.mrc")
    assert image.pixel_size_nm == pytest.approx(expected)
    np.testing.assert_array_equal(image.plane(), GREY)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_every_colour_mode_shows_the_same_picture(tmp_path, mode, suffix):
    PIL.Image.fromarray(GREY).convert(mode).save(tmp_path / f"a.{suffix}", dpi=(72, 72))
    image = read_image(tmp_path / f"a.{suffix}")
    assert image.pixel_size_nm is None
    assert np.corrcoef(np.atleast_3d(image.plane()).mean(-1).ravel(), GREY.ravel())[0, 1] > 0.999


def test_sixteen_bit_colour_keeps_its_depth(tmp_path):
    data = np.dstack([GREY.astype("uint16") * 3] * 3)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(data))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png").data, data)


def test_white_is_zero_files_look_as_they_should(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", 255 - GREY, photometric="miniswhite")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").data, GREY)


@pytest.mark.parametrize("axes", ["ZCYX", "CZYX"])
def test_channels_are_named_and_projected(tmp_path, axes):
    data = np.random.default_rng(1).integers(0, 999, (2, 2, 20, 30), dtype=np.uint16)
    metadata = {"axes": axes, "Channel": {"Name": ["BF", "GFP"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", data, metadata=metadata)
    image = read_image(tmp_path / "a.ome.tif")
    assert read_image_info(tmp_path / "a.ome.tif").channel_names == ("BF", "GFP")
    np.testing.assert_array_equal(image.channel("gfp"), data.take(1, axes.index("C")).max(0))
    with pytest.raises(InputError, match="stack of 4"):
        image.plane()
    with pytest.raises(InputError, match="BF, GFP"):
        image.channel(2)


def test_pages_written_one_by_one_are_a_stack(tmp_path):
    for _ in range(3):
        tifffile.imwrite(tmp_path / "a.tif", GREY, append=True)
    assert read_image(tmp_path / "a.tif").data.shape == (3, 20, 30)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", ["a.tif", "a.png", "a.jpg", "a.mrc", "a.dm4", "a.doc", "a.czi", "a.nd2", "a.lif"]
)
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"not an image" * 200)
    with pytest.raises(InputError, match=name):
        read_image(tmp_path / name)


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.jpg"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    path = tmp_path / name
    PIL.Image.fromarray(np.tile(GREY, (5, 5))).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=name):
        read_image(path)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("zeiss_sem", 11.650), ("olympus_sis", 0.023928), ("unit_um_resolution_cm", 2)],
)
def test_makers_calibrations(data_dir, name, expected):
    info = read_image_info(data_dir / f"cases/images/{name}.tif")
    assert info.pixel_size_nm == pytest.approx(expected, rel=1e-4)


def test_imagejs_inverting_lut_changes_only_how_values_are_shown(data_dir):
    image = read_image(data_dir / "cases/imagej/inverted_lut_gfp.tif")
    original = read_image(data_dir / "xenografts/14 - 72h gfp.tif")
    np.testing.assert_array_equal(image.channel(), original.data)
    np.testing.assert_array_equal(image.plane_as_shown(), 65535 - original.data)
    np.testing.assert_array_equal(original.plane_as_shown(), original.data)


def test_imods_unsigned_bytes(data_dir):
    image = read_image(data_dir / "cases/images/unsigned.mrc")
    np.testing.assert_array_equal(image.data, tifffile.imread(data_dir / "cases/imagej/cell.tif"))


@pytest.mark.parametrize("signed", [True, False])
def test_the_range_in_an_mrc_header_tells_the_sign_of_its_bytes(tmp_path, signed):
    with mrcfile.new(tmp_path / "a.mrc", GREY.view("int8")) as mrc:
        if not signed:
            mrc.header.dmin, mrc.header.dmax = GREY.min(), GREY.max()
    expected = GREY.view("int8") if signed else GREY
    np.testing.assert_array_equal(read_image(tmp_path / "a.mrc").data, expected)


@pytest.mark.parametrize("samples", [2, 3, 4])
@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_grey_samples_are_channels(tmp_path, samples, layout):
    data = np.stack([GREY // (n + 1) for n in range(samples)])
    stored = np.moveaxis(data, 0, -1) if layout == "contig" else data
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="minisblack", planarconfig=layout)
    image = read_image(tmp_path / "a.tif")
    assert image.axes == "CYX"
    np.testing.assert_array_equal(image.data, data)


def test_each_series_of_an_ome_tiff_is_a_part_with_its_own_record(tmp_path):
    path = tmp_path / "plate.ome.tif"
    with tifffile.TiffWriter(path) as tiff:
        for n, name in enumerate(["A/1", "larva", "Larva"], 1):
            sizes = {f"PhysicalSize{axis}": n for axis in "XYZ"}
            tiff.write(np.stack([GREY // n] * 2), metadata={"axes": "ZYX", "Name": name, **sizes})
    assert list_parts(path) == ["A_1", "larva (scene 2)", "Larva (scene 3)"]
    for n, part in enumerate(list_parts(path), 1):
        image = read_image(path, part=part)
        assert (image.pixel_size_nm, image.z_step_nm) == (1000 * n, 1000 * n)
        np.testing.assert_array_equal(image.channel(), GREY // n)
    with pytest.raises(InputError, match=r"plate\.ome\.tif holds 3 scenes \(A_1"):
        read_image(path)
    with pytest.raises(InputError, match="no scene 'B'"):
        read_image_info(path, part="B")


def test_a_thumbnail_is_no_part_but_another_picture_is(tmp_path):
    for page in (GREY, GREY[::4, ::4]):
        tifffile.imwrite(tmp_path / "a.tif", page, append=True)
    assert list_parts(tmp_path / "a.tif") == [""]
    tifffile.imwrite(tmp_path / "a.tif", GREY.T, append=True)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif", part="scene 2").data, GREY.T)


@pytest.mark.parametrize("kind", ["mrc", "imagej", "appended", "samples"])
def test_one_plane_of_a_stack(tmp_path, kind):
    stack = np.stack([GREY.astype("uint16") + n for n in range(5)])
    path = tmp_path / ("a.mrc" if kind == "mrc" else "a.tif")
    if kind == "mrc":
        mrcfile.write(path, stack)
    elif kind == "appended":
        for plane in stack:
            tifffile.imwrite(path, plane, append=True)
    elif kind == "samples":
        tifffile.imwrite(path, stack, photometric="minisblack", planarconfig="separate")
    else:
        tifffile.imwrite(path, stack, imagej=True)
    np.testing.assert_array_equal(read_image(path, plane=4).plane(), stack[3])
    with pytest.raises(InputError, match="no plane 6"):
        read_image(path, plane=6)
