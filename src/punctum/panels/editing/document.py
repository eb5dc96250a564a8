"""An image that is open for correction."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from punctum.spatial.history import History
from punctum.store.specimen import Specimen
from punctum.store.study import Study
from punctum.study.loose import was_searched


@dataclass(eq=False)
class Document:
    """A specimen with its pixels and undo history.

    ``images`` and ``files`` are by role, as in a study. ``layer`` is the image layer that our
    layers lie on, and may since have been deleted.
    """

    specimen: Specimen
    settings: Any
    images: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    layer: Any = None
    study: Study | None = None
    history: History = field(init=False)
    edited: bool = False
    detected_with: Any = None

    def __post_init__(self) -> None:
        self.history = History(self.specimen.points)

    def join(self, study: Study, name: str) -> None:
        """Become the entry of a study that was just made from this document."""
        self.study, self.specimen = study, replace(self.specimen, name=name)

    def follow_study(self) -> None:
        """Take the specimen and the settings as the study now has them."""
        assert self.study is not None
        # Asking for the points makes the study watch them for other programs' changes.
        self.history.rebase(self.study.points(self.specimen.name))
        self.specimen = replace(self.study.specimen(self.specimen.name), points=self.history.table)
        shared = self.settings.from_dict(self.study.settings)
        self.settings = replace(shared, sensitivity=self.specimen.sensitivity(shared.sensitivity))

    @property
    def unsaved(self) -> bool:
        """Whether it holds work by hand that is in no study."""
        return self.study is None and self.edited

    @property
    def untouched(self) -> bool:
        """Whether nobody has yet looked for points on it, so that there is no count to report."""
        if self.study is not None:
            return not was_searched(self.study.entry(self.specimen.name), self.specimen)
        return self.detected_with is None and self.specimen.points.empty
