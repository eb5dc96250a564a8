"""Each panel once. `.ci/versions` runs this on the oldest libraries, and under PyQt6."""

import os

import pytest
import qtpy
from qtpy.QtWidgets import QPushButton

from punctum.panels.kit import open_panel
from punctum.panels.window import PANELS

SLOW_SAMPLES = ("Study", "Compare groups", "Domain fit")


@pytest.mark.parametrize("name", PANELS)
def test_a_panel_opens_and_shows_its_sample(viewer, settle, caplog, name):
    assert os.environ["QT_API"] == qtpy.API
    panel = open_panel(viewer, name)
    samples = [one for one in panel.findChildren(QPushButton) if "sample" in one.text().lower()]
    if samples and name not in SLOW_SAMPLES:
        samples[0].click()
    settle()
    assert panel.isVisible()
    assert not [record for record in caplog.records if record.name == "punctum"]
