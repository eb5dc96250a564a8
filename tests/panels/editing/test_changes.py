import numpy as np
import pandas as pd

from punctum.panels.editing.changes import find_changes

YX = np.array([[0, 0], [5, 5], [5, 5], [9, 9.0]])
SHOWN = pd.DataFrame({"id": [4, 7, 8, 9], "score": [1, 2, np.nan, 4]})


def test_an_untouched_layer_has_no_changes():
    assert not find_changes(YX, SHOWN, YX, SHOWN)


def test_deleting_one_of_two_duplicates_removes_that_one():
    assert find_changes(YX, SHOWN, YX[[0, 2, 3]], SHOWN.iloc[[0, 2, 3]]).removed.tolist() == [7]


def test_shorter_data_with_features_cut_from_the_end_removes_the_right_point():
    changes = find_changes(YX, SHOWN, YX[1:], SHOWN.iloc[:3])
    assert (changes.removed.tolist(), len(changes.moved), changes.edited) == ([4], 0, {})


def test_a_new_point_with_a_borrowed_id_is_added():
    changes = find_changes(YX, SHOWN, np.vstack([YX, [3, 3]]), SHOWN.iloc[[0, 1, 2, 3, 0]])
    assert (changes.added.tolist(), len(changes.moved)) == ([[3, 3]], 0)
