import imagecodecs
import mrcfile
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile

from punctum.base.errors import InputError
from punctum.io.images import read_image, read_image_info

GREY = np.random.default_rng(0).integers(0, 255, (20, 30), dtype=np.uint8)


def test_real_files_give_the_recorded_shape_type_and_size(data_dir):
    for row in pd.read_csv(data_dir / "formats/expected.csv").itertuples():
        image = read_image(data_dir / "formats" / row.file)
        assert "x".join(map(str, image.data.shape)) == row.shape
        assert image.data.dtype == row.dtype
        if row.pixel_y_nm == row.pixel_x_nm and "JEOL" not in row.file:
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
@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.jpg", "a.mrc", "a.dm4", "a.doc"])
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
