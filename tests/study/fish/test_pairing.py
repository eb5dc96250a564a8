import numpy as np
import pytest
import tifffile

from punctum.fish.larvae import simulate_larva
from punctum.fish.settings import FishSettings
from punctum.store.discover import relinked
from punctum.store.links import Link
from punctum.study import configure, refresh, study_for
from punctum.study.fish.pairing import pair_names


@pytest.fixture(scope="module")
def larva():
    return simulate_larva(shape=(100, 200))


def save(folder, **images):
    for name, image in images.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(folder / f"{name}.tif", image)


def pairing(study):
    return {e.name: [path.stem for path in e.image_paths.values()] for e in study.specimens}


def scanned(folder):
    study = study_for(folder, "fish")
    return study, refresh(study, folder)


@pytest.mark.parametrize(
    "pattern",
    [
        ("fish{}_bf.tif", "fish{}_gfp.tif"),
        ("fish{}BF.TIF", "Fish{}mCherry.png"),
        ("{} - 0h bright field.tif", "{} - 0h DiI.tif"),
        ("BF_TC32-GFP_{}.tif", "FL_TC32-GFP_{}.tif"),
        ("GFP/{}_bf.tif", "GFP/{}_gfp.tif"),
        ("a/bf/{}.tif", "a/gfp/{}.tif"),
        ("bf/{}_bf.tif", "fluo/{}_rfp.ome.tif"),
        ("C1-larva{}.tif", "C2-larva{}.tif"),
        ("GFP_{}_ch00.tif", "GFP_{}_ch01.tif"),
        ("C{}_bf.tif", "C{}_gfp.tif"),
        ("fish{}.tif", "fish{}_gfp.tif"),
    ],
)
def test_files_pair_whatever_marks_their_channel(pattern):
    pairs = [[name.format(number) for name in pattern] for number in (1, 2, 11)]
    sets = pair_names([name for pair in pairs for name in pair], FishSettings())
    assert [list(members) for members in sets.values()] == pairs


def test_groups_and_larvae_named_like_channels_stay_apart():
    names = [f"{line}/1_{word}.tif" for line in ("GFP", "RFP", "YFP") for word in ("bf", "fl")]
    assert list(pair_names(names, FishSettings())) == ["GFP/1", "RFP/1", "YFP/1"]
    wells = ["C1.tif", "C2.tif"]
    assert list(pair_names(wells, FishSettings(), whole=wells)) == ["C1", "C2"]


def test_numbered_channels_are_told_apart_by_their_looks(tmp_path, larva):
    save(tmp_path, a_ch0=larva.fluorescence, a_ch1=larva.brightfield)
    save(tmp_path, b_ch0=larva.brightfield, b_ch1=np.zeros_like(larva.brightfield))
    save(tmp_path, c=np.stack([larva.fluorescence, larva.brightfield]))
    study, findings = scanned(tmp_path)
    assert not findings.problems
    assert pairing(study) == {"a": ["a_ch1", "a_ch0"], "b": ["b_ch0", "b_ch1"], "c": ["c", "c"]}


def test_an_unclear_channel_is_asked_for(tmp_path, larva):
    save(tmp_path, a_bf=larva.brightfield, a_gfp=larva.fluorescence, a_rfp=larva.fluorescence)
    save(tmp_path, b_ch1=larva.brightfield, b_ch2=larva.brightfield)
    study, findings = scanned(tmp_path)
    assert [problem.name for problem in findings.problems] == ["b"]
    assert "ch1 and ch2 could each be the fluorescence" in findings.problems[0].message
    assert pairing(study) == {"a": ["a_bf", "a_gfp", "a_rfp"]}
    configure(study, fluorescence="yfp")
    assert "no channel 'yfp'" in refresh(study, tmp_path).problems[0].message


@pytest.mark.parametrize(
    "names",
    [
        ("{} - 0h bn", "{} - 0h gfp"),
        ("luz_{}", "celulas_{}"),
        ("fish{}_cam1", "fish{}_cam2"),
        ("hell/f{}", "dunkel/f{}"),
        ("f{} Durchlicht", "f{} gfp", "f{} rfp"),
    ],
)
def test_any_word_pairs_one_lit_file_with_dark_ones(tmp_path, larva, names):
    images = [larva.brightfield, larva.fluorescence, larva.fluorescence + 1]
    for number in (1, 2):
        save(
            tmp_path, **{n.format(number): i + number for n, i in zip(names, images, strict=False)}
        )
    study, _ = scanned(tmp_path)
    expected = [[name.format(number).split("/")[-1] for name in names] for number in (1, 2)]
    assert list(pairing(study).values()) == expected
    refresh(study, tmp_path)
    assert list(pairing(study).values()) == expected


def test_larvae_that_only_differ_in_a_word_stay_apart(tmp_path, larva):
    save(tmp_path, left=larva.fluorescence, right=larva.fluorescence)
    for name in ("z1", "z2", "fish1_2dpf_0dpi", "fish1_5dpf_3dpi"):
        save(tmp_path, **{f"{name}_bf": larva.brightfield, f"{name}_gfp": larva.fluorescence})
    assert [(s.replicate, s.time_point) for s in scanned(tmp_path)[0].specimens] == [
        ("fish1", "0dpi"), ("fish1", "3dpi"), ("left", ""), ("right", ""), ("z1", ""), ("z2", ""),
    ]  # fmt: skip


def test_labels_come_from_folders_and_names(tmp_path, larva):
    names = ["drug/exp2/f1_72h", "drug/3dpi/f1", "0h/f2"]
    for name in names:
        save(tmp_path, **{f"{name}_bf": larva.brightfield, f"{name}_gfp": larva.fluorescence})
    study, _ = scanned(tmp_path)
    larvae = map(study.specimen, names)
    assert [(s.group, s.experiment, s.time_point, s.replicate) for s in larvae] == [
        ("drug", "exp2", "72h", "f1"),
        ("drug", "", "3dpi", "f1"),
        ("0h", "", "", "f2"),
    ]


def test_a_corrected_pairing_survives_and_a_late_channel_joins(tmp_path, larva):
    save(tmp_path, first=larva.brightfield, its_cells=larva.fluorescence, late_bf=larva.brightfield)
    study, _ = scanned(tmp_path)
    cells = {"fluorescence": Link.to(tmp_path / "its_cells.tif", chosen=True)}
    study.edit("first", lambda first: relinked(first, first.files | cells, {}))
    save(tmp_path, late_gfp=larva.fluorescence)
    for _ in range(2):
        assert refresh(study, tmp_path).problems == []
        assert pairing(study) == {"first": ["first", "its_cells"], "late": ["late_bf", "late_gfp"]}
