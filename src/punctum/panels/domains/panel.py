"""Which membrane domains would explain the sizes of the clusters?"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import QSignalBlocker

from punctum.base.errors import InputError
from punctum.base.progress import Progress, part_of
from punctum.base.text import count_of
from punctum.gold.domains.settings import DomainSettings
from punctum.panels.kit import Debounced, Panel, SettingsForm, choice, sentence
from punctum.panels.workspace import workspace_of
from punctum.study.output import Output

if TYPE_CHECKING:
    from punctum.study.gold.analysis import GoldResult

ON_VIEW = "Image on view"
WHOLE_STUDY = "Whole study"
GROUP = "Group: "
IMAGE = "Image: "
NO_IMAGE = "Find or import particles in the Gold particles panel, or use the simulated study."
NO_STUDY = "Open a study of micrographs in the Study panel, or use the simulated study."
LOADING_SHARE = 0.1


class DomainPanel(Panel):
    """Fits domain models to the image on view, or to the open study and its parts."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.workspace = workspace_of(self.viewer)
        self.form = SettingsForm(DomainSettings)
        self._sample: list[GoldResult] = []

        self.status = self.body.add(sentence())
        self._sample_button = self.body.add(
            self.button(
                "Try the sample",
                "Try the panel on images drawn from the six groups in the paper's Table 1.",
                self.use_sample,
            )
        )
        self._add_fit_step()
        self._add_study_step()
        self.results = self.add_results(inputs=self.form.value)
        self.step("Advanced", folded=True).add(self.form.widget())

        self._refresh = Debounced(self, self.guarded(self._list_images), delay_ms=100)
        self.form.changed.connect(self.guarded(self.results.check))
        self.listen(self.workspace.changed, self._on_images_changed)
        self.listen(self.workspace.study_changed, self._on_study_changed)
        self._on_study_changed()

    def use_sample(self) -> None:
        """Simulate a study, and fit its first image."""

        def simulate(progress: Progress) -> "list[GoldResult]":
            from punctum.study.gold.domains.sample import simulated_study

            return simulated_study(progress=progress)

        def take(results: "list[GoldResult]") -> None:
            self._sample = results
            self._list_images()
            self.choose(IMAGE + results[0].name)
            self.fit()

        self.run(simulate, take)

    def choose(self, images: str) -> None:
        """Choose what to fit, by its entry in the list."""
        self._refresh.flush()
        if (index := self.images.findText(images)) < 0:
            raise InputError(f"'{images}' is not in the list of images.")
        self.images.setCurrentIndex(index)

    def fit(self) -> None:
        """Fit one and two types of domain to the chosen images together."""
        self._start("fit", self._chosen())

    def sample_ranges(self) -> None:
        """Show the range of parameters that fit the chosen images."""
        self._start("ranges", self._chosen())

    def fit_every_image(self) -> None:
        """Run every analysis of the study, and draw the paper's figures."""
        self._start("every image", WHOLE_STUDY, uses_k=True)

    def regroup(self) -> None:
        """Sort the study's images into k groups."""
        self._start("regroup", WHOLE_STUDY, uses_k=True)

    def compare(self) -> None:
        """Compare the study's experimental groups."""
        self._start("compare", WHOLE_STUDY)

    def catch_up(self) -> None:
        """Take in any last edit of the images."""
        self.workspace.sync()

    def _add_fit_step(self) -> None:
        step = self.step("1. Fit an image, a group or the study")
        self.images = choice([], "The images that are fitted together, with one set of domains.")
        step.field("Images", self.images)
        step.row(
            self.button(
                "Fit domains",
                "Fit one and two types of domain, with intervals, and test which the counts need.",
                self.fit,
            ),
            self.button(
                "Ranges that fit",
                "Show all the parameters that fit about as well as the best (Metropolis-Hastings).",
                self.sample_ranges,
            ),
        )

    def _add_study_step(self) -> None:
        step = self.step("2. Look across the study")
        step.add(self.form.basic_widget())
        step.row(
            self.button(
                "Fit every image",
                "Fit each image both ways, group and compare them, and draw the paper's "
                "Figures 3 to 10.",
                self.fit_every_image,
            ),
            self.button(
                "Find k groups",
                "Sort the images into k groups that share their domains: the paper's Table 1.",
                self.regroup,
            ),
            self.button(
                "Compare groups",
                "Compare your experimental groups on density, clustered share, cluster size and "
                "enrichment. Each image counts once.",
                self.compare,
            ),
        )

    @property
    def _study(self) -> Any:
        study = self.workspace.study
        return study if study is not None and study.kind == "gold" else None

    def _members(self) -> list[Any]:
        """Return the study's entries that are not excluded or, with no study, the sample."""
        if self._study is None:
            return self._sample
        return [entry for entry in self._study.entries if entry.state != "excluded"]

    def _list_images(self) -> None:
        study, members = self._study, self._members()
        groups = [group for group in dict.fromkeys(m.group for m in members) if group]
        entries = [ON_VIEW, *[WHOLE_STUDY] * bool(members), *(GROUP + group for group in groups)]
        entries += [IMAGE + member.name for member in members]
        if entries != [self.images.itemText(i) for i in range(self.images.count())]:
            chosen = self.images.currentText()
            with QSignalBlocker(self.images):
                self.images.clear()
                self.images.addItems(entries)
                self.images.setCurrentIndex(max(self.images.findText(chosen), 0))
        self._sample_button.setVisible(study is None and not self._sample)
        if study is None and not self._sample:
            self.status.setText("Fits the particles of the Gold particles panel, or of a study.")
        else:
            kind = "Simulated study" if study is None else "Study"
            sizes = count_of(len(members), "image"), count_of(len(groups), "experimental group")
            self.status.setText(f"{kind}: {', '.join(sizes)}.")

    def _chosen(self) -> str:
        self._refresh.flush()
        return str(self.images.currentText())

    def _to_fit(self, images: str) -> tuple[Any, list[Any]]:
        """Return the study and its chosen entries, or no study and results that are ready."""
        if images == ON_VIEW:
            if (result := self.workspace.gold_result) is None:
                raise InputError(NO_IMAGE)
            return None, [result]
        if self._study is None and not self._sample:
            raise InputError(NO_STUDY)
        return self._study, [
            member
            for member in self._members()
            if images in (WHOLE_STUDY, GROUP + member.group, IMAGE + member.name)
        ]

    def _start(self, job: str, images: str, uses_k: bool = False) -> None:
        self.workspace.sync()
        settings, (study, members) = self.form.value(), self._to_fit(images)

        def analyse(progress: Progress) -> Output:
            from punctum.panels.domains import work

            names, loading = {m.name for m in members}, part_of(progress, 0, LOADING_SHARE)
            results, notes = (members, ()) if study is None else work.load(study, names, loading)
            output = work.JOBS[job](results, settings, part_of(progress, LOADING_SHARE, 1))
            return replace(output, notes=output.notes + notes)

        def inputs() -> object:
            now = (
                self.form.value()
                if uses_k
                else replace(self.form.value(), n_groups=settings.n_groups)
            )
            if images == ON_VIEW:
                return now, self.workspace.bench("gold").inputs()
            if study is None:
                return now  # The simulated images never change.
            return now, self._study and self._study.key()

        self.make_result(self.results, analyse, inputs=inputs)

    def _on_study_changed(self) -> None:
        self._list_images()
        if self._members():
            self.choose(WHOLE_STUDY)

    def _on_images_changed(self) -> None:
        self._refresh.request()
        self.results.check()
