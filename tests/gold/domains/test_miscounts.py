import numpy as np
from scipy.spatial.distance import pdist

from punctum.gold.domains.miscounts import _kept_apart
from punctum.spatial import Window


def test_domains_that_leave_no_room_for_each_other_are_narrowed_until_they_fit():
    """At their full widths, the small ones now and then leave no gap for the second large one."""
    window, widths = Window.from_shape((1000, 1000)), np.array([380.0] * 2 + [40.0] * 58)
    for seed in range(12):
        centres = _kept_apart(window, widths, np.random.default_rng(seed))
        assert window.contains(centres).all() and pdist(centres).min() > 25
