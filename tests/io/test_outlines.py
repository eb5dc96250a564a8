import numpy as np
import PIL.Image
import pytest

from punctum.base.errors import InputError
from punctum.io.outlines import read_outlines
from punctum.spatial.window import Window


def areas(outlines):
    return [(outline.name, Window.from_rings(outline.rings).area) for outline in outlines]


def test_a_table_names_its_outlines(tmp_path):
    path = tmp_path / "a_regions.csv"
    rows = "synapse 1;0;0\nsynapse 1;20;0\nsynapse 1;0;40\nspine;0;0\nspine;80;0\nspine;0;80\n"
    path.write_text("Region;x (nm);y (nm)\n" + rows)
    assert areas(read_outlines(path, pixel_size_nm=2)) == [("synapse 1", 100), ("spine", 800)]
    path.write_text("region,x,y\na,0,0\na,1,1\n")
    with pytest.raises(InputError, match="'a' has fewer than three"):
        read_outlines(path)


@pytest.mark.parametrize("header", ["index,axis-0,axis-1", " ,Y,X"])
def test_a_table_with_no_names_is_one_outline(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}\n1,0,0\n2,0,10\n3,10,0\n")
    assert areas(read_outlines(tmp_path / "a.csv")) == [("", 50)]


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_mask_gives_each_piece_with_its_holes(tmp_path, mode):
    labels = np.zeros((40, 60), np.uint8)
    labels[:20, :20] = labels[30:, 50:] = 1
    labels[5:10, 5:10] = 7
    PIL.Image.fromarray(labels).convert(mode).save(tmp_path / "a.png")
    outlines = read_outlines(tmp_path / "a.png", shape=(40, 60))
    assert sorted(areas(outlines)) == [("1", 100), ("1", 375), ("7", 25)]
    assert max(outline.rings[0].max(axis=0).tolist() for outline in outlines) == [40, 60]
    with pytest.raises(InputError, match="61 x 40"):
        read_outlines(tmp_path / "a.png", shape=(40, 61))
