import numpy as np
import pytest
import roifile
import tifffile

from punctum.fish.settings import FishSettings
from punctum.fish.template import default_template
from punctum.study.fish.template import injection_region, template_of

FRONT = np.array([[0, 0], [250, 0], [250, 200], [0, 200]])
BACK = np.add(FRONT, (250, 0))
PLACES = [(100, 100), (100, 400), (5, 400)]


def regions_at(path):
    return list(template_of(FishSettings(regions=str(path))).region_of(PLACES))


def test_regions_come_from_imagej_tables_and_label_images(tmp_path):
    named = {"front": FRONT, "back": BACK}
    rois = [roifile.ImagejRoi.frompoints(xy, name=name) for name, xy in named.items()]
    roifile.roiwrite(tmp_path / "RoiSet.zip", rois)
    assert regions_at(tmp_path / "RoiSet.zip") == ["front", "back", "outside"]

    rows = [f"{name};{x};{y}" for name, xy in named.items() for x, y in xy]
    (tmp_path / "corners.csv").write_text("\n".join(["Region;X;Y", *rows]))
    assert regions_at(tmp_path / "corners.csv") == ["front", "back", "outside"]

    rows = [f"{i},polygon,{n},{y},{x}" for i in (0, 1) for n, (x, y) in enumerate((FRONT, BACK)[i])]
    heading = "index,shape-type,vertex-index,axis-0,axis-1"
    (tmp_path / "Shapes.csv").write_text("\n".join([heading, *rows]))
    assert regions_at(tmp_path / "Shapes.csv") == ["region 0", "region 1", "outside"]

    labels = np.zeros((200, 500), np.uint8)
    labels[:, 250:] = 7
    tifffile.imwrite(tmp_path / "labels.tif", labels)
    assert regions_at(tmp_path / "labels.tif") == ["body", "region 7", "outside"]


def test_a_dark_mask_of_twice_the_size_gets_the_usual_regions(tmp_path):
    mask = np.kron(default_template().mask, np.ones((2, 2), np.uint8))
    tifffile.imwrite(tmp_path / "own.tif", 255 - 255 * mask)
    template = template_of(FishSettings(template=str(tmp_path / "own.tif")))
    assert template.length == pytest.approx(1000, abs=3)
    assert list(template.region_of([(208, 66), (250, 240)])) == ["eye", "yolk"]


def test_files_that_cannot_serve_are_named(tmp_path):
    (tmp_path / "far.csv").write_text("region,x,y\nfin,900,900\nfin,950,900\nfin,900,950")
    with pytest.raises(ValueError, match=r"far\.csv: The region 'fin' lies outside the body"):
        regions_at(tmp_path / "far.csv")
    (tmp_path / "bare.csv").write_text("x,y\n1,2\n3,4\n5,9")
    with pytest.raises(ValueError, match=r"bare\.csv needs a column 'region'"):
        regions_at(tmp_path / "bare.csv")
    with pytest.raises(ValueError, match=r"gone\.png does not exist"):
        template_of(FishSettings(template=str(tmp_path / "gone.png")))
    with pytest.raises(ValueError, match="'liver' is not on the template"):
        injection_region(FishSettings(injection_region="liver"))
