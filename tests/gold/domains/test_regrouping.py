import numpy as np
import pytest

from punctum.gold.domains import PAPER_GROUPS, ClusterSizes, regroup_images, simulate_sizes
from punctum.gold.domains.fitting import distances

PLANTED = np.arange(24) % 3
MODELS = [PAPER_GROUPS[index] for index in (1, 5, 0)]  # By mean cluster size.


@pytest.fixture(scope="module")
def images():
    areas = np.linspace(0.7, 1.6, len(PLANTED))
    return [
        ClusterSizes(simulate_sizes(MODELS[group], int(300 * area), area, seed), area)
        for seed, (group, area) in enumerate(zip(PLANTED, areas, strict=True))
    ]


def test_planted_groups_and_their_table_come_back(images):
    groups = regroup_images(images, 3, reference_area=1)
    assert groups.labels.tolist() == PLANTED.tolist()
    table = groups.table
    assert table["n_images"].tolist() == [8, 8, 8]
    assert table["n_d_l_mod"].tolist() == pytest.approx([162.6, 46.53, 30.47], rel=0.3)
    assert table["p_succ_l_percent_mod"].tolist() == pytest.approx([0.44, 1.25, 1.8], rel=0.3)
    members = [fit.model.f_s for fit in groups.own_fits[1::3]]
    assert table.at[1, "f_s_percent_obs"] == pytest.approx(100 * np.mean(members))


def test_no_image_fits_another_group_better(images):
    groups = regroup_images(images, 5, reference_area=1)
    for image, label in zip(images, groups.labels, strict=True):
        expected = [fit.model.expected(image.counts.sum(), image.area) for fit in groups.fits]
        assert distances(image.counts, np.array(expected)).argmin() == label


def test_identical_images_leave_no_group_empty(images):
    assert regroup_images([images[0]] * 6, 3).table["n_images"].min() == 1


def test_too_few_images_says_how_many_are_needed(images):
    with pytest.raises(ValueError, match=r"Too few images .* at least 12 with domains, not 9"):
        regroup_images(images[:9])
