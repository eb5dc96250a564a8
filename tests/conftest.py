import gc
import inspect
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["NAPARI_CONFIG"] = ""  # Neither read nor write the user's napari settings.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_user_folders(tmp_path_factory, monkeypatch):
    """Keep drafts, remembered studies and cached results away from the user's own."""
    home = tmp_path_factory.mktemp("home")
    for sort in ("data", "cache"):
        monkeypatch.setenv(f"XDG_{sort.upper()}_HOME", str(home / sort))
        monkeypatch.setattr(f"platformdirs.user_{sort}_path", lambda name, s=sort: home / s / name)


@pytest.fixture
def no_figures(monkeypatch):
    """Save the time of drawing."""
    from experiments import write_blank_figure

    monkeypatch.setattr("punctum.study.writing.write_figure", write_blank_figure)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data."""
    folder = os.environ.get("PUNCTUM_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PUNCTUM_DATA does not name the folder of real data")
    return Path(folder)


@pytest.fixture
def viewer(qtbot, monkeypatch):
    """A real napari window, in which any question about unsaved work is answered "Discard"."""
    import napari

    from punctum.panels.kit import dialogs, worker

    def unanswered(_, question, *rest):
        raise AssertionError(f"The test has no answer to: {question}")

    for name, ask in vars(dialogs).items():  # A real question would wait for ever.
        if inspect.isfunction(ask) and ask.__module__ == dialogs.__name__:
            monkeypatch.setattr(dialogs, name, unanswered)
    monkeypatch.setattr(dialogs, "ask_save_discard_cancel", lambda *_: "discard")
    viewer = napari.Viewer(show=False)
    viewer.window.resize(1366, 768)
    viewer.show()
    yield viewer
    worker.wait_until_idle()
    viewer.close()
    gc.collect()


@pytest.fixture
def settle(qtbot):
    """Call this to wait for all background work, and for the window to show its results."""
    from punctum.panels.kit import worker

    return lambda *_: worker.wait_until_idle()
