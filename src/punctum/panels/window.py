"""napari, started with Punctum's panels."""

import napari
from qtpy.QtCore import QSize
from qtpy.QtWidgets import QApplication

from punctum.panels.kit import open_panel

LARGEST_WINDOW = QSize(1600, 1000)
PANELS = (
    "Gold particles",
    "Domain fit",
    "Fish metastases",
    "Compare groups",
    "Pattern simulator",
    "Receptors",
    "VEGF simulation",
    "Study",
)


def build_window(sample: bool) -> napari.Viewer:
    """Open a window with a menu of the panels, and the Gold particles panel docked."""
    viewer = napari.Viewer(title="Punctum")
    screen = QApplication.primaryScreen().availableSize().boundedTo(LARGEST_WINDOW)
    viewer.window.resize(screen.width(), screen.height())
    menu = viewer.window.main_menu.addMenu("Punctum")
    for name in PANELS:
        menu.addAction(name).triggered.connect(lambda *_, name=name: open_panel(viewer, name))
    open_panel(viewer, "Study")
    gold = open_panel(viewer, "Gold particles")
    if sample:
        QApplication.processEvents()  # The sample is fitted to the canvas, once that has its size.
        gold.try_sample()
    return viewer


def open_window(sample: bool) -> None:
    """Open the window, and run until it is closed."""
    _viewer = build_window(sample)
    napari.run()
