import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from printing import assert_fit_to_print

from punctum.store.workers import Workers
from punctum.study import gold
from punctum.study.run import Run, run_study
from punctum.study.style import COLOURS, paper_figure

SETTINGS = {"frame": "1000x1000", "pixel_size": 1.0}
QUICK = {"simulations": 39, "n_resamples": 39, "sampler_steps": 1000}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Two random images and two clustered ones, without statistics and with them."""
    folder, rng = tmp_path_factory.mktemp("statistics"), np.random.default_rng(3)
    for name in ("KO/a", "KO/b", "WT/a", "WT/b"):
        points = rng.uniform(0, 999, (100, 2))
        if name.startswith("WT"):
            points[:80] = rng.uniform(50, 950, (16, 2)).repeat(5, 0) + rng.normal(0, 5, (80, 2))
        path = folder / "in" / f"{name}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(points, columns=["y", "x"]).to_csv(path, index=False)
    given = folder / "in", folder / "out", SETTINGS | QUICK
    outputs = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("punctum.study.run.write_output", lambda o, *_, **__: outputs.append(o))
        for statistics in (False, True):
            run_study(gold.KIND, Run(*given, statistics, Workers(1)))
    return outputs


def opening(output):
    return [name for name, plot in output.figures.items() if not plot.folded]


def test_the_comparison_of_groups_stays_first(outputs):
    plain, tested = outputs
    assert tested.summary == (
        f"{plain.summary} Particles are more clustered than random placement in 2 of 4 tested "
        "images. Domains are found in 2 of 4 images (one type in 1, and two in 1); the "
        "verdict is provisional in 1."
    )
    assert opening(tested) == [*opening(plain), "clustering_in_each_image", "domains_in_each_image"]
    assert tested.answer.equals(plain.answer)
    unstable, note = sorted(set(tested.notes) - set(plain.notes))
    assert unstable.startswith("L is unstable in 1 image") and "KO/" in unstable
    assert note.startswith("No membrane is outlined in 2 clustered images.")
    assert set(tested.main_tables) - set(plain.main_tables) == {"signalling"}
    assert tested.methods.startswith(plain.methods)
    assert len(re.findall("To test for (clustering|domains)", tested.methods)) == 2
    assert_fit_to_print(tested)


def test_images_gain_their_verdicts_and_the_rest_is_a_detail(outputs):
    plain, tested = outputs
    images, details = tested.tables["images"], tested.tables["image_statistics"]
    added = images.columns.difference(plain.tables["images"].columns)
    assert len(added) == 14
    assert images["pattern"].tolist() == ["random", "random", "clustered", "clustered"]
    assert sorted(images["domain_types_needed"][2:]) == [1, 2]
    assert images["domain_types_needed"][:2].tolist() == [0, 0]
    shared = ["image", "length_nm", *added]
    pd.testing.assert_frame_equal(images[shared], details[shared])
    assert {"hopkins_p", "domain_two_types_n_d_h_status"} <= set(details) - set(images)
    assert tested.file_of("image_statistics") == "details/image_statistics.csv"


def test_a_curve_leaves_the_shared_band_just_where_its_test_rejects(outputs):
    plot = outputs[1].figures["clustering_in_each_image"]
    curves = plot.data().groupby("image")["departure_in_half_widths"]
    p_values = outputs[1].tables["images"].set_index("image")["pattern_p"]
    assert (curves.apply(lambda each: each.abs().max()) > 1).equals(p_values <= 0.05)
    groups = paper_figure(plot).axes[0].collections
    drawn = [line[:, 1].tolist() for group in groups for line in group.get_segments()]
    assert drawn == [curve.tolist() for _, curve in curves]
    assert [to_hex(group.get_color()[0]) for group in groups] == list(COLOURS[:2])
    assert "0 of 2 images in KO; 2 of 2 images in WT" in plot.caption
