import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
import tifffile
import zarr
from pylibCZIrw import czi

from punctum.base.errors import InputError
from punctum.io import list_parts, read_image, read_image_info

# Position, channel, depth, row, column
PIXELS = np.random.default_rng(0).integers(1, 4000, (2, 2, 3, 20, 30), dtype=np.uint16)


def test_real_files_agree_with_other_readers(data_dir):
    for row in pd.read_csv(data_dir / "vendor/expected.csv").itertuples():
        path = data_dir / "vendor" / row.file
        parts = [row.series] if path.suffix == ".lif" else list_parts(path)
        images = [read_image(path, part=part) for part in parts]
        data = np.squeeze([image.data for image in images])
        assert "x".join(map(str, data.shape)) == row.shape, row
        assert (data.dtype, data.max(), data.sum()) == (row.dtype, row.max, row.sum), row
        image = images[0]
        assert image.pixel_size_nm == pytest.approx(1000 * row.pixel_x_um, rel=1e-4), row
        if row.step_z_um > 0 and "Z" in image.axes and row.series != "x-z-y":
            assert image.z_step_nm == pytest.approx(1000 * row.step_z_um, rel=1e-4), row
        if row.channels > 1:
            assert ";".join(image.channel_names) == row.channel_names


@pytest.mark.parametrize("name", ["cluster.nd2", "tiles.czi", "xz_plane.lif"])
@pytest.mark.parametrize("share", [0.001, 0.5, 0.9])
def test_a_file_cut_short_is_refused_by_name(data_dir, tmp_path, name, share):
    content = (data_dir / "vendor" / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=name):
        for part in list_parts(tmp_path / name):
            read_image(tmp_path / name, part=part)


def write_czi(path):
    with czi.create_czi(str(path), compression_options="zstd1:") as file:
        for scene, c, z in np.ndindex(PIXELS.shape[:3]):
            for left in (0, 15):
                tile = PIXELS[scene, c, z, :, left : left + 15, None].copy()
                file.write(tile, (500 * scene + left, 70), {"C": c, "Z": z}, scene=scene)
        names = {0: "BF", 1: "GFP"}
        file.write_metadata(channel_names=names, scale_x=2e-6, scale_y=2e-6, scale_z=5e-6)


def write_lif(path):
    plane = PIXELS[0, 0, 0].nbytes
    channels = "".join(
        f'<ChannelDescription DataType="0" ChannelTag="0" Resolution="12" Min="0" Max="4095" '
        f'NameOfMeasuredQuantity="" Unit="" LUTName="{colour}" IsLUTInverted="0" BitInc="0" '
        f'BytesInc="{n * 3 * plane}">{dye}</ChannelDescription>'
        for n, (colour, dye) in enumerate(
            [
                ("BF", ""),
                ("Green", "<ChannelProperty><Key>DyeName</Key><Value>Leica/GFP</Value>"
                 "</ChannelProperty>"),
            ]
        )
    )  # fmt: skip
    axes = [(1, 30, 2e-6, 2), (2, 20, 2e-6, 60), (3, 3, -5e-6, plane), (10, 2, 1, 6 * plane)]
    dimensions = "".join(
        f'<DimensionDescription DimID="{number}" NumberOfElements="{count}" Origin="0" Unit="m" '
        f'Length="{(count - 1) * step}" BitInc="0" BytesInc="{stride}"/>'
        for number, count, step, stride in axes
    )
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="day 1"><Children><Element Name="dish">'
        f"<Data><Image><ImageDescription><Channels>{channels}</Channels><Dimensions>{dimensions}"
        f'</Dimensions></ImageDescription></Image></Data><Memory Size="{PIXELS.nbytes}" '
        'MemoryBlockID="B"/></Element></Children></Element></LMSDataContainerHeader>'
    )
    head = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml)) + xml.encode("utf-16-le")
    block = struct.pack("<IIBQBI", 0x70, 16, 0x2A, PIXELS.nbytes, 0x2A, 1) + b"B\0"
    path.write_bytes(head + block + PIXELS.tobytes())


def describe(group, record):
    group.attrs.update({"ome": record} if group.metadata.zarr_format == 3 else record)


def zarr_image(group, pixels):
    group.create_array("0", shape=pixels.shape, dtype=pixels.dtype)[...] = pixels
    axes = [{"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 5, 2, 2]}]}
    record = {"multiscales": [{"axes": axes, "datasets": [level]}]}
    describe(group, record | {"omero": {"channels": [{"label": "BF"}, {"label": "GFP"}]}})


def write_plate(path):
    root = zarr.open_group(path, mode="w", zarr_format=3)
    describe(root, {"plate": {"wells": [{"path": "A/1"}, {"path": "B/12"}]}})
    for well, pixels in zip(["A/1", "B/12"], PIXELS, strict=True):
        describe(root.create_group(well), {"well": {"images": [{"path": "0"}]}})
        zarr_image(root[well].create_group("0"), pixels)


def write_series(path):
    root = zarr.open_group(path, mode="w", zarr_format=2)
    describe(root, {"bioformats2raw.layout": 3})
    root.create_group("OME")
    for number, pixels in enumerate(PIXELS):
        zarr_image(root.create_group(str(number)), pixels)


@pytest.mark.parametrize(
    ("name", "write", "parts"),
    [
        ("Müller.czi", write_czi, ["scene 1", "scene 2"]),
        ("a.lif", write_lif, ["dish position 1", "dish position 2"]),
        ("a.ome.zarr", write_plate, ["A1", "B12"]),
        ("a.zarr", write_series, ["scene 1", "scene 2"]),
    ],
)
def test_each_scene_comes_back_as_it_was_written(tmp_path, name, write, parts):
    write(tmp_path / name)
    assert list_parts(tmp_path / name) == parts
    for part, pixels in zip(parts, PIXELS, strict=True):
        image = read_image(tmp_path / name, part=part)
        assert image.channel_names == ("BF", "GFP")
        assert (image.pixel_size_nm, image.z_step_nm) == pytest.approx((2000, 5000))
        np.testing.assert_array_equal(image.channel("GFP"), pixels[1].max(axis=0))
        second = read_image(tmp_path / name, part=part, plane=2).plane()
        np.testing.assert_array_equal(second, image.data[0, 1])


def test_a_colour_cameras_czi_has_red_first(tmp_path):
    with czi.create_czi(str(tmp_path / "a.czi")) as file:
        file.write(np.full((4, 5, 3), [0, 10, 200], np.uint8))  # Blue, green, red
    image = read_image(tmp_path / "a.czi")
    assert image.plane()[0, 0].tolist() == [200, 10, 0]
    assert image.pixel_size_nm is None


def test_damaged_zarr_folders_are_refused_by_name(tmp_path):
    path = tmp_path / "a.zarr"
    path.mkdir()
    with pytest.raises(InputError, match=r"a\.zarr is not an OME-Zarr"):
        list_parts(path)
    zarr_image(zarr.open_group(path, mode="w", zarr_format=2), PIXELS[0])
    assert list_parts(path) == [""]
    (chunk,) = (path / "0").glob("0*")
    chunk.write_bytes(chunk.read_bytes()[:100])
    with pytest.raises(InputError, match=r"a\.zarr"):
        read_image(path)
    chunk.unlink()
    with pytest.raises(InputError, match=r"a\.zarr holds no pixels"):
        read_image(path)
    zarr.open_array(path / "0").resize((2, 3, 10**5, 10**5))
    with pytest.raises(InputError, match="limit"):
        read_image_info(path)


def test_a_plate_is_closed_between_reads_and_parsed_again_when_it_changes(tmp_path):
    path = tmp_path / "plate.ome.tif"
    for wells in (PIXELS, PIXELS[::-1, :, :, :7]):
        with tifffile.TiffWriter(path) as file:
            for name, pixels in zip("ab", wells, strict=True):
                file.write(
                    pixels, photometric="minisblack", metadata={"axes": "CZYX", "Name": name}
                )
        with ThreadPoolExecutor(4) as threads:
            read = threads.map(lambda name: read_image(path, part=name).data, "ab" * 20)
            np.testing.assert_array_equal(list(read), [*wells] * 20)
        assert str(path) not in [file.path for file in psutil.Process().open_files()]
