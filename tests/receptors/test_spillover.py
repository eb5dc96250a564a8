import numpy as np
import pandas as pd
import pytest
from flowutils.compensate import compensate

from punctum import io, receptors
from punctum.receptors.single_stains import spillover_from_single_stains
from punctum.receptors.spillover import Spillover

NAMES = ["FITC", "PE", "APC"]
MATRIX = np.array([[1, 0.2, 0.01], [0.03, 1, 0.08], [0, 0.005, 1]])


def stained(dye, share, seed=0):
    rng = np.random.default_rng(seed)
    dyes = np.zeros((6000, 3))
    n_stained = int(share * 6000)
    dyes[:n_stained, dye] = rng.lognormal(9.5, 0.5, n_stained)
    glow = rng.lognormal(5, 0.4, (6000, 1)) * [1, 0.7, 0.2] + rng.normal(0, 30, (6000, 3))
    return receptors.Tube.from_table(pd.DataFrame(dyes @ MATRIX + glow, columns=NAMES))


def test_every_compensated_event_agrees_with_flowutils(data_dir):
    tube = io.read_fcs(data_dir / "flow" / "accuri.fcs")
    spillover = tube.stored_spillover()
    raw, ours = (
        np.column_stack([each.channel(name).values for name in spillover.channels])
        for each in (tube, tube.compensated())
    )
    np.testing.assert_allclose(ours, compensate(raw, np.array(spillover.rows)), atol=1e-6)


@pytest.mark.parametrize(("share", "unstained"), [(0.4, None), (1, stained(0, 0, seed=9))])
def test_single_stains_give_the_planted_matrix(share, unstained):
    stains = {name: stained(dye, share, dye) for dye, name in enumerate(NAMES)}
    found = spillover_from_single_stains(stains, unstained)
    assert found.channels == tuple(NAMES)
    np.testing.assert_allclose(found.rows, MATRIX, atol=5e-4)


@pytest.mark.parametrize("share", [0, 1])
def test_a_stain_with_one_population_is_refused(share):
    with pytest.raises(ValueError, match="single stain needs"):
        spillover_from_single_stains({"FITC": stained(0, share), "PE": stained(1, 0.5)})


def test_an_edit_changes_one_entry():
    spillover = Spillover.of(NAMES, np.eye(3)).with_entry("FITC", "PE", 0.25)
    assert spillover.rows[0] == (1, 0.25, 0)
    with pytest.raises(ValueError, match="no inverse"):
        spillover.with_entry("PE", "FITC", 4)
