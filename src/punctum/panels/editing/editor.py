"""The open images of one kind, and every change to them. It outlives its panel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic

import pandas as pd
from napari.layers import Image
from qtpy.QtCore import QObject, Signal
from qtpy.QtWidgets import QWidget

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.base.settings import Settings
from punctum.base.text import error_text
from punctum.panels.kit.form import SettingsForm
from punctum.panels.kit.layers import is_own
from punctum.panels.kit.worker import Runner, explain
from punctum.panels.workspace import Workspace, may_leave, offer_to_save
from punctum.store.batch import EARLIER_DETECTOR, Detection, Images
from punctum.store.cache import keep_files, keep_thumbnail
from punctum.store.history import History
from punctum.store.keys import key_of
from punctum.store.marked import open_to_detection
from punctum.store.places import Draft
from punctum.store.selection import detection_problem, file_problem
from punctum.store.specimen import S
from punctum.store.study import Study
from punctum.study.drafts import keep_pixels, save_drafts, start_draft
from punctum.study.kind import Kind
from punctum.study.steps import configure, set_pixel_sizes


@dataclass(eq=False)
class OpenImage(Generic[S]):
    """A study's specimen as it was last seen, with its pixels and its undo history.

    ``layer`` is the image layer that ours lie on, and may since have been deleted. ``draft`` is
    there for as long as the study is one that the user has not saved.
    """

    study: Study[S]
    specimen: S
    images: Images = field(default_factory=dict)
    layer: Image | None = None
    draft: Draft | None = None
    history: History[S] = field(default_factory=History)
    pixels_key: str = ""

    @property
    def unsaved(self) -> bool:
        """Whether it holds hand work that is only in a draft."""
        specimens = (self.specimen, *self.study.specimens)  # The first needs no file to be read.
        return self.draft is not None and any(specimen.has_hand_work for specimen in specimens)


class Editor(QObject, Generic[S]):
    """The study holds all that is edited here, so no panel or layer holds any work."""

    detection_settings: ClassVar[tuple[str, ...]] = ()
    """The settings that the Study panel asks for before it detects."""
    analysis_settings: ClassVar[tuple[str, ...]] = ()
    """The settings that it offers under Advanced."""
    reading_settings: ClassVar[tuple[str, ...]] = ()
    """The settings that decide which pixels are read from a specimen's files."""

    changed = Signal()
    """The image on view, its specimen or its settings are not what they were."""
    said = Signal(str)
    failed = Signal(str)

    def __init__(self, workspace: Workspace, kind: Kind[S]) -> None:
        super().__init__(workspace)
        self.workspace, self.viewer, self.kind = workspace, workspace.viewer, kind
        self.open_images: list[OpenImage[S]] = []
        self.opened: OpenImage[S] | None = None
        self._settings = kind.settings_types[0]()
        self.blind = False
        """Whether the name and group of the image on view must stay hidden."""
        self._key_announced = ""
        self._loader, self._detector = Runner(self), Runner(self)
        for runner in (self._loader, self._detector):
            runner.failed.connect(self.failed)
        self.changed.connect(workspace.changed)

    @property
    def current(self) -> OpenImage[S]:
        """The image on view, which there must be."""
        if self.opened is None:
            raise InputError("Open an image first.")
        return self.opened

    @property
    def specimen(self) -> S:
        """The specimen on view."""
        return self.current.specimen

    @property
    def settings(self) -> Any:
        """The settings that hold for the image on view, as the kind's own class."""
        return self._settings

    @property
    def has_count(self) -> bool:
        """Whether an image is on view whose points have been sought or marked."""
        return self.opened is not None and self.specimen.has_count

    @property
    def unsaved_names(self) -> str:
        """The images whose hand work is only in drafts."""
        return ", ".join(opened.specimen.name for opened in self.open_images if opened.unsaved)

    def inputs(self) -> object:
        """Return what a result of the image on view is made from."""
        return None if self.opened is None else (self.specimen, self.settings)

    def out_of_date(self) -> str:
        """Say why the points on view give no result, if they do not fit the files or settings."""
        opened = self.current
        problem = None if opened.draft else file_problem(opened.specimen)
        if opened.specimen.detected is not None:
            problem = problem or detection_problem(opened.specimen, opened.study.settings)
        return problem.message if problem else ""

    # What the layers do, which subclasses provide.

    def sync(self) -> None:
        """Take in any edit on the layers that has not been noticed yet."""

    def finish_drawing(self) -> None:
        """Like ``sync``, and also close any shape that is half drawn."""
        self.sync()

    def _show(self, before: OpenImage[S] | None) -> None:
        """Show the image that is now on view, if any is, in the place of ``before``."""

    # Opening.

    def show(self, opened: OpenImage[S] | None) -> None:
        """Put an image on view."""
        self.finish_drawing()
        before, self.opened = self.opened, opened
        for other in [other for other in self.open_images if other is not opened]:
            if other.draft is None:
                other.images = {}  # Read again when needed, so that memory stays flat.
            elif not other.unsaved and self._is_deleted(other.layer):
                self.open_images.remove(other)
                other.draft.discard()
        if opened is not None and opened not in self.open_images:
            self.open_images.append(opened)
        self._key_announced = ""
        self._take_from_study()
        self._show(before)
        self._announce()

    def start(
        self,
        specimen: S,
        images: Images,
        paths: Mapping[str, Path] = {},
        layer: Image | None = None,
        settings: Mapping[str, object] = {},
    ) -> OpenImage[S]:
        """Return an image that is in no study as a study of one, ready to be shown."""
        given = self.settings.to_dict() | dict(settings)
        draft, study = start_draft(self.kind.name, given, specimen, paths)
        opened = OpenImage(study, study.specimens[0], images, layer, draft)
        opened.pixels_key = self._pixels_key(opened)
        return opened

    def open_from(
        self,
        study: Study[S],
        name: str,
        then: Callable[[], object] = lambda: None,
        draft: Draft | None = None,
    ) -> None:
        """Read a study's image and put it on view, with its undo history if it was open before."""
        specimen = study.specimen(name)
        known = (o for o in self.open_images if o.study is study and o.specimen.id == specimen.id)
        opened = next(known, None) or OpenImage(study, specimen, draft=draft)
        opened.specimen = specimen
        key = self._pixels_key(opened)

        def read(_: Progress) -> tuple[Images, str]:
            problem = file_problem(specimen)
            message = problem.message if problem else ""
            try:
                return self.kind.detector.read(specimen, study.settings), message
            except (ValueError, OSError) as error:  # The points open in any case.
                return {}, message or error_text(error)

        def show(loaded: tuple[Images, str]) -> None:
            (opened.images, problem), opened.pixels_key = loaded, key
            self.show(opened)
            then()
            if problem:
                self.failed.emit(problem)

        self._loader.start(read, show)

    def follow(self) -> None:
        """Take in what a batch, the Study panel or another program did to the image on view."""
        if (opened := self.opened) is None:
            return
        self.sync()
        if not self._take_from_study():
            self.show(None)
        elif self._pixels_key(opened) != opened.pixels_key and not self._loader.busy:
            self.open_from(opened.study, opened.specimen.name)
        self._announce()

    # Changing the image on view.

    def edit(self, change: Callable[[S], S]) -> None:
        """Do some hand work, as one undo step."""
        opened, blind = self.current, self.blind

        def by_hand(before: S) -> S:
            after = change(before)
            is_unblinded = before.reviewed_blind and not blind and after != before
            return replace(after, reviewed_blind=False) if is_unblinded else after

        self._save(opened, lambda: opened.history.edit(opened.study, {opened.specimen.id: by_hand}))

    def edit_points(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        """Change the point table, as one undo step."""
        self.edit(lambda specimen: specimen.with_points(change(specimen.points)))

    def undo(self) -> None:
        """Take back the last hand work."""
        self._reverse(self.current.history.undo, "Undid", "undo")

    def redo(self) -> None:
        """Do the last undone hand work again."""
        self._reverse(self.current.history.redo, "Redid", "redo")

    def set_pixel_size(self, size_nm: float | None) -> None:
        """Type a pixel size for the image on view. None goes back to its file's or the study's."""
        opened = self.current
        sizes = {opened.specimen.id: size_nm}
        self._save(opened, lambda: set_pixel_sizes(opened.study, sizes, opened.history))

    def take_form(self, form: SettingsForm[Any]) -> None:
        """Adopt a form's settings if they are new, and clear what was said of the old ones."""
        if (settings := form.value()) != self.settings:
            self.said.emit("")
            self.set_settings(settings)

    def set_settings(self, settings: Settings) -> None:
        """Change the settings. In a saved study, all but the sensitivity are the whole study's."""
        self.sync()
        before = self.settings.to_dict()
        changes = {name: new for name, new in settings.to_dict().items() if new != before[name]}
        if (opened := self.opened) is None:
            self._settings = settings
            self._announce()
            return
        if opened.draft is None and "sensitivity" in changes:
            own = changes.pop("sensitivity")
            own = None if own == opened.study.settings.get("sensitivity", 0) else own
            self._save(opened, lambda: opened.study.update(opened.specimen.name, sensitivity=own))
        if changes:
            if opened.draft is None:
                self.said.emit("That setting now holds for every image of the study.")
            self._save(opened, lambda: configure(opened.study, **changes))

    def detect(
        self, runner: Runner | None = None, then: Callable[[], object] = lambda: None
    ) -> None:
        """Detect in the image on view, keeping all hand work. It need not stay on view."""
        self.finish_drawing()
        opened, detector = self.current, self.kind.detector
        if not opened.images:
            raise InputError(f"{opened.specimen.name} has no image in which to detect.")
        if opened.draft is None and (problem := file_problem(opened.specimen)):
            raise InputError(problem.message)
        if any(
            detector.is_earlier(s) for s in opened.study.specimens if s.id != opened.specimen.id
        ):
            raise InputError(EARLIER_DETECTOR)
        self._save(opened, lambda: None)
        searched, settings = open_to_detection(opened.specimen), opened.study.settings
        searched.input_keys(settings)  # Settings that cannot work are refused at once.

        def keep(found: Detection) -> None:
            def applied(now: S) -> list[S]:
                return detector.applied(found, searched, settings, open_to_detection(now))

            self.sync()
            self._key_announced = ""  # Even the same points bring back their deleted layers.
            self._save(opened, lambda: opened.study.split_all({searched.id: applied}))
            keep_thumbnail(opened.study.folder, searched, found.thumbnail)
            keep_files(opened.study.folder, found.kept)
            then()

        (runner or self._detector).start(
            partial(detector.find, searched, opened.images, settings), keep
        )

    def safely(self, action: Callable[[], object]) -> None:
        """Do something that no panel asked for, and announce any error."""
        try:
            action()
        except Exception as error:
            self.failed.emit(explain(error))

    # Saving.

    def save_as_study(self, folder: Path) -> Study[S]:
        """Make a study of the draft on view, and of the unsaved ones that were detected alike."""
        self.finish_drawing()
        drafts = [o for o in self.open_images if o.unsaved or (o.draft and o is self.opened)]
        drafts.sort(key=lambda opened: opened is not self.opened)
        first = drafts[0].study.settings
        names = (*self.detection_settings, *self.reading_settings)
        alike = [o for o in drafts if all(o.study.settings.get(n) == first.get(n) for n in names)]
        for opened in alike:
            keep_pixels(opened.study, opened.specimen, opened.images)
        study = save_drafts([opened.study for opened in alike], folder)
        for opened in alike:
            assert opened.draft is not None
            opened.draft.discard()
            opened.study, opened.draft = study, None
            opened.specimen = next(
                s for s in study.specimens if s.id == opened.specimen.id
            ).in_memory()
            opened.pixels_key = self._pixels_key(opened)
        self._key_announced = ""
        self.workspace.set_study(study)
        return study

    def may_close(self, parent: QWidget) -> bool:
        """Offer to save all unsaved work. Return False if the window must stay open."""
        self.finish_drawing()
        studies = {opened.study for opened in self.open_images if opened.draft is None}
        if not all(may_leave(study, parent) for study in studies - {self.workspace.study}):
            return False
        asked_about = ""
        while (names := self.unsaved_names) not in ("", asked_about):
            question = f"Your corrections to {names} are not saved. Save them as a study?"
            if not offer_to_save(parent, question, self.save_as_study):
                return False
            asked_about = names
        return True

    def on_closed(self) -> None:
        """Clear away the drafts, which the user has been asked about."""
        for opened in self.open_images:
            if opened.draft is not None:
                opened.draft.discard()

    def _is_deleted(self, layer: Image | None) -> bool:
        """Our own layers come and go with the image on view, so only the user's count."""
        return layer is None or not (is_own(layer) or layer in self.viewer.layers)

    def _reverse(self, step: Callable[[Study[S]], str], done: str, verb: str) -> None:
        self.finish_drawing()
        opened = self.current

        def take_step() -> None:
            what = step(opened.study)
            self.said.emit(
                f"{done} an edit of the {what}." if what else f"No edit is left to {verb}."
            )

        self._save(opened, take_step)

    def _save(self, opened: OpenImage[S], change: Callable[[], object]) -> None:
        """Make a change to an image's study. It is shown even if it could not be written."""
        try:
            if opened.specimen.without_file(opened.images):
                keep_pixels(opened.study, opened.specimen, opened.images)
                opened.specimen = opened.study.specimen(opened.specimen.name)
                opened.pixels_key = self._pixels_key(opened)
            change()
        finally:
            self._take_from_study(opened)
            self.follow()
            self.workspace.follow()

    def _take_from_study(self, opened: OpenImage[S] | None = None) -> bool:
        """Read the specimen and its settings again, and say whether the study still has it."""
        if (opened := opened or self.opened) is None:
            return False
        if (specimen := opened.study.with_id(opened.specimen.id)) is None:
            return False
        if specimen.key() != opened.specimen.key() or specimen != opened.specimen:
            opened.specimen = specimen
        if opened is self.opened:
            shared = self.kind.settings_types[0].from_dict(opened.study.settings)
            own = {} if specimen.sensitivity is None else {"sensitivity": specimen.sensitivity}
            self._settings = replace(shared, **own)
        return True

    def _announce(self) -> None:
        if (key := key_of(self.inputs(), self.settings)) != self._key_announced:
            self._key_announced = key
            self.changed.emit()

    def _pixels_key(self, opened: OpenImage[S]) -> str:
        settings = opened.study.settings
        return key_of(opened.specimen.images, [settings.get(n) for n in self.reading_settings])
