import numpy as np
import pandas as pd
import pytest

from punctum.spatial import corrections as c

RADIUS = 5


def candidates(scores=(3, 2, 1.1, 0.8), shift=0.0):
    return pd.DataFrame({"y": 10 + shift, "x": 20.0 * np.arange(len(scores)), "score": scores})


def detected(**options):
    return c.merge_detection(c.empty_table(), candidates(**options), RADIUS)


def test_near_misses_count_only_when_accepted_or_the_slider_reaches_them():
    table = detected()
    assert [len(c.counted(table, s)) for s in (-1, -0.5, 0, 0.5)] == [2, 2, 3, 4]
    assert c.counted(c.confirm(table, [4]), -1)["id"].tolist() == [1, 2, 4]
    assert c.by_doubt(table)["id"].tolist() == [3, 4, 2, 1]


def test_a_new_detection_skips_the_old_and_new_place_of_each_correction():
    table = c.remove(c.move(detected(), [1], [[50, 50]]), [2])
    table = c.add(table, [[90, 90]])
    again = pd.concat(
        [candidates(shift=1), pd.DataFrame({"y": [51, 91], "x": [50, 90], "score": 2})]
    )
    merged = c.merge_detection(table, again, RADIUS)
    assert merged["source"].tolist() == ["moved", "removed", "detected", "detected", "added"]
    assert merged["id"].tolist() == [1, 2, 3, 4, 5]
    assert merged["y"].tolist() == [50, 10, 11, 11, 90]


def test_deleting_a_pasted_copy_does_not_take_the_original_with_it():
    table = c.remove(c.add(detected(), [[10, 0]]), [5])
    assert len(c.counted(c.merge_detection(table, candidates(), RADIUS))) == 3


def test_a_point_placed_on_a_near_miss_is_never_counted_twice():
    table = c.drop_covered_near_misses(c.add(detected(), [[11, 60]]), [[11, 60]], RADIUS, 0)
    assert len(c.counted(c.merge_detection(table, candidates(), RADIUS), 1)) == 4


@pytest.mark.parametrize("seed", range(10))
def test_detecting_again_changes_nothing_after_any_edits(seed):
    rng = np.random.default_rng(seed)
    found = pd.DataFrame(np.mgrid[0:60:12, 0:60:12].reshape(2, -1).T * 1.0, columns=["y", "x"])
    found["score"] = rng.uniform(0.3, 3, len(found))
    table = c.merge_detection(c.empty_table(), found, RADIUS)
    for _ in range(15):
        place = rng.uniform(0, 60, (1, 2))
        one = [rng.choice(c.counted(table)["id"])]
        edits = [
            c.add(table, place),
            c.move(table, one, place),
            c.remove(table, one),
            c.confirm(table, one),
        ]
        table = c.drop_covered_near_misses(edits[rng.integers(4)], place, RADIUS, 0)
    again = c.merge_detection(table, found, RADIUS)
    pd.testing.assert_frame_equal(*(c.counted(t).reset_index(drop=True) for t in (again, table)))


def test_a_foreign_tables_own_columns_are_kept_and_all_its_points_count():
    foreign = pd.DataFrame({"y": [1, 2], "x": [3, 4], "id": [7, 7], "source": "lab", "score": 0.1})
    table = c.from_marked(foreign)
    assert (table["file_id"].tolist(), table["file_source"][0]) == ([7, 7], "lab")
    assert c.counted(table)["id"].tolist() == [1, 2]
