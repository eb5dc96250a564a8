"""One set of domains for an image, a group or a whole study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.base.units import NM_PER_UNIT, length_unit
from punctum.gold.domains.bootstrap import DomainAnalysis, bootstrap_domains
from punctum.gold.domains.chance import random_p_value
from punctum.gold.domains.fitting import (
    ClusterSizes,
    DomainFit,
    fit_domains,
    patterns_of,
    stated_area,
)
from punctum.gold.domains.intervals import LEVEL, LOWER_BOUND, UNDETERMINED
from punctum.gold.domains.measuring import measure_image
from punctum.gold.domains.quantities import GAIN
from punctum.gold.domains.sampler import sample_domains
from punctum.gold.domains.settings import DomainSettings
from punctum.store.keys import key_of
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.domains import glossaries, text
from punctum.study.gold.domains.plots.fit import counts_plot, ranges_plot
from punctum.study.gold.domains.signalling import gain_table
from punctum.study.output import Output

Measured = dict[str, ClusterSizes | str]
"""What ``measure`` gave, by the key of its inputs."""

TITLE = "Domain fit"
NO_PIXEL_SIZE = "Its pixel size is unknown, so it is not fitted with the others. Give it one."


@dataclass(frozen=True)
class Pool:
    """The images that can be fitted together, with areas in µm² or, if unknown, in px²."""

    results: tuple[GoldResult, ...]
    images: tuple[ClusterSizes, ...]
    area: float
    """The stated area."""
    notes: tuple[str, ...]
    problems: tuple[str, ...]
    groups: tuple[str, ...]
    """The experimental groups of all the images that were offered, fitted or not."""

    @property
    def calibrated(self) -> bool:
        """Whether areas are in µm²."""
        return self.results[0].pixel_size_nm is not None

    @property
    def area_cell(self) -> dict[str, float]:
        """The stated area, as a table's column."""
        return {f"stated_area_{'um2' if self.calibrated else 'px2'}": self.area}

    @property
    def area_text(self) -> str:
        """The stated area, with its unit."""
        return f"{self.area:.3g} µm²" if self.calibrated else f"{self.area:,.0f} px²"

    @property
    def subject(self) -> str:
        """The images in words."""
        if len(self.results) == 1:
            return self.results[0].name
        groups = {result.group for result in self.results}
        named = f" of {groups.pop()}" if len(groups) == 1 and "" not in groups else ""
        return f"{count_of(len(self.results), 'image')}{named}"

    @property
    def has_domains(self) -> bool:
        """Whether random placement fails to explain these images together."""
        return random_p_value(patterns_of(self.images)) <= LEVEL

    def part(self, members: Sequence[int]) -> "Pool":
        """Return some of the images, stated for the same area."""
        results = tuple(self.results[index] for index in members)
        return replace(self, results=results, images=tuple(self.images[i] for i in members))


def pool_of(
    results: Sequence[GoldResult],
    settings: DomainSettings,
    progress: Progress = no_progress,
    kept: Measured | None = None,
) -> Pool:
    """Measure the images, unless ``kept`` has them already, and gather those that can be fitted."""
    kept = {} if kept is None else kept
    keys = [_measuring_key(result, settings) for result in results]
    for index, (key, result) in enumerate(zip(keys, results, strict=True)):
        if key not in kept:
            kept[key] = measure(result, settings, step_of(progress, index, len(keys), result.name))
    return gather(results, [kept[key] for key in keys], settings)


def gather(
    results: Sequence[GoldResult], measured: Sequence[ClusterSizes | str], settings: DomainSettings
) -> Pool:
    """Gather the measured images that can share a fit, and say why any other cannot."""
    pairs = list(zip(results, measured, strict=True))
    usable = [(result, image) for result, image in pairs if not isinstance(image, str)]
    reasons = [(result.name, why) for result, why in pairs if isinstance(why, str)]
    if not usable:
        raise TooFewError(text.left_out(reasons)[0] if reasons else "There are no images to fit.")
    notes, problems = [], []
    if calibrated := [pair for pair in usable if pair[0].pixel_size_nm is not None]:
        problems = [f"{r.name}: {NO_PIXEL_SIZE}" for r, _ in usable if r.pixel_size_nm is None]
    elif len(usable) > 1:
        notes.append("No pixel size is known, so the images are taken to share one magnification.")
    if not calibrated and settings.reference_area_um2 is not None:
        problems.append("Nothing can be stated for an area in µm² until you give the pixel size.")
    kept, images = zip(*(calibrated or usable), strict=True)
    area = stated_area(images, settings.reference_area_um2 if calibrated else None)
    notes += [f"Left out {line}" for line in text.left_out(reasons)]
    notes += text.unstable_note(zip(kept, patterns_of(images), strict=True))
    groups = dict.fromkeys(result.group for result in results if result.group)
    return Pool(kept, images, area, tuple(notes), tuple(problems), tuple(groups))


def analyse(
    pool: Pool, settings: DomainSettings, progress: Progress, two_types: DomainFit | None = None
) -> DomainAnalysis:
    """Fit both models to a pool, with their tests and intervals."""
    return bootstrap_domains(
        pool.images,
        settings.n_resamples,
        settings.seed,
        reference_area=pool.area,
        two_types=two_types,
        progress=progress,
    )


def fit_together(pool: Pool, settings: DomainSettings, progress: Progress = no_progress) -> Output:
    """Say whether the images together need no domains, one type or two, and fit them."""
    return fit_output(pool, analyse(pool, settings, progress), settings)


def sample_ranges(pool: Pool, settings: DomainSettings, progress: Progress = no_progress) -> Output:
    """Sample the parameters of both models that fit the images together."""
    if not pool.has_domains:
        raise InputError(f"Random placement explains {pool.subject}, so there are no domains.")
    walks = {}
    for n_types, name in ((2, "two_types"), (1, "one_type")):
        part = part_of(progress, 1 - n_types / 2, 1.5 - n_types / 2)
        fit = fit_domains(
            pool.images,
            n_types,
            settings.seed,
            reference_area=pool.area,
            progress=part_of(part, 0, 0.2),
        )
        walks[name] = sample_domains(
            fit, settings.sampler_steps, settings.seed, progress=part_of(part, 0.2, 1)
        )
    ranges = [
        walk.ranges.assign(
            n_types=walk.fit.model.n_types, acceptance=walk.acceptance, **pool.area_cell
        )
        for walk in walks.values()
    ]
    return Output(
        TITLE,
        f"{pool.subject}: each dot is a model that fits about as well as the best (star). "
        "A long streak is a parameter that the counts cannot determine.",
        {"ranges_that_fit": pd.concat(ranges, ignore_index=True)}
        | {f"sampler_steps_{name}": walk.samples for name, walk in walks.items()},
        {
            f"ranges_that_fit_{name}": ranges_plot(walk, pool.area_text, pool.subject)
            for name, walk in walks.items()
        },
        record(settings),
        text.sampler_methods(settings),
        pool.notes,
        problems=pool.problems,
        main_tables={"ranges_that_fit": glossaries.RANGES},
    )


def fit_output(pool: Pool, analysis: DomainAnalysis, settings: DomainSettings) -> Output:
    """Present one analysis."""
    said = (
        f"{particles_in(analysis):,} particles in {pool.subject}. {analysis.verdict} "
        f"{text.clustered_at(pool.results)}\n{text.parameter_lines(analysis, pool.area_text)}"
    )
    title = "Cluster sizes against random placement"
    if analysis.n_types:
        title += " and the models of domains"
    counts = counts_plot(title, {pool.subject: shown_counts(analysis)}, said.strip())
    return Output(
        TITLE,
        f"{pool.subject}: {analysis.verdict}",
        {
            "domain_parameters": parameter_table(pool, analysis),
            "domain_tests": pd.DataFrame([verdict_row(analysis)]),
            "domain_counts": count_table(analysis),
            **gain_table({pool.subject: analysis}),
        },
        {"observed_and_fitted_counts": counts},
        record(settings),
        text.fit_methods(settings, [analysis]),
        pool.notes,
        problems=pool.problems,
        answer=answer_table({pool.subject: analysis}),
        main_tables={"domain_parameters": glossaries.PARAMETERS},
    )


def answer_table(analyses: Mapping[str, DomainAnalysis]) -> pd.DataFrame:
    """Tabulate the verdicts on some named sets of images for a reader."""
    return pd.DataFrame(
        {
            "Fitted": name,
            "Images": len(analysis.best.images),
            "Particles": f"{particles_in(analysis):,}",
            "Found": text.types_found(analysis),
            "Encounter gain (95% interval)": text.value_text(
                GAIN, analysis.parameters(max(analysis.n_types, 1)).loc[GAIN]
            ),
        }
        for name, analysis in analyses.items()
    )


def particles_in(analysis: DomainAnalysis) -> int:
    """Count the particles that were fitted."""
    return int(analysis.best.observed.sum())


def parameter_table(pool: Pool, analysis: DomainAnalysis) -> pd.DataFrame:
    """Return both models' parameters, with those of the model that the counts need first."""
    table = analysis.table.assign(chosen=analysis.table["n_types"] == analysis.n_types)
    table["value"] = shown_values(table)
    table["uncorrected"] = shown_values(table, "uncorrected")
    highest = np.where(table["parameter"].isin(text.PERCENTAGES), 1.0, np.inf)
    table["high"] = table["high"].mask(table["status"] == LOWER_BOUND, highest)
    ordered = table.sort_values("chosen", ascending=False, kind="stable", ignore_index=True)
    return ordered.assign(**pool.area_cell, provisional=analysis.doubt)


def shown_values(table: pd.DataFrame, column: str = "value") -> pd.Series:
    """Return the parameters' values, without any that is infinite or means nothing."""
    return table[column].where(np.isfinite(table[column]) & (table["status"] != UNDETERMINED))


def verdict_row(analysis: DomainAnalysis) -> dict[str, object]:
    """Return the distances, p-values and verdict."""
    return {
        "types_needed": analysis.n_types,
        "p_random": analysis.p_random,
        "p_second_type": analysis.p_second_type,
        "delta_one_type": analysis.fits[1].distance,
        "delta_two_types": analysis.fits[2].distance,
        "p_fit_one_type": analysis.p_fit[1],
        "p_fit_two_types": analysis.p_fit[2],
        "verdict": analysis.verdict,
        "provisional": analysis.doubt,
    }


def count_table(analysis: DomainAnalysis) -> pd.DataFrame:
    """Return the particles by size range: observed, at random, and fitted."""
    one, two = analysis.fits[1].counts, analysis.fits[2].counts
    table = one.rename(columns={"fitted": "one_type"}).assign(two_types=two["fitted"])
    table.insert(2, "random", analysis.random_counts)
    return text.with_plain_ranges(table)


def shown_counts(analysis: DomainAnalysis) -> pd.DataFrame:
    """Return the counts, without those of the models if there are no domains."""
    table = count_table(analysis)
    return table if analysis.n_types else table.assign(one_type=np.nan, two_types=np.nan)


def length_cell(result: GoldResult) -> dict[str, float]:
    """Return an image's L as a table's column, to stand beside anything that depends on it."""
    factor, unit = length_unit(result.pixel_size_nm)
    return {f"length_{unit}": result.clusters.length * factor}


def stacked(column: str, keys: Sequence[object], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Put tables one under another, with each one's key in a first column."""
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, column, pd.Index(keys).repeat([len(part) for part in tables]))
    return table


def step_of(progress: Progress, index: int, count: int, name: str) -> Progress:
    """Return a callback for one of ``count`` equal steps, which names what is being fitted."""
    return lambda fraction, _: progress((index + fraction) / count, f"Fitting {name}")


def record(settings: DomainSettings) -> dict[str, object]:
    """Return the settings under names that cannot clash with those of the gold analysis."""
    return {f"domain_{name}": value for name, value in settings.to_dict().items()}


def measure(
    result: GoldResult, settings: DomainSettings, progress: Progress = no_progress
) -> ClusterSizes | str:
    """Return what a fit needs of an image, in µm² if its pixel size is known, or why it cannot."""
    size_nm = result.pixel_size_nm
    try:
        return measure_image(
            result.particles,
            result.window,
            result.clusters,
            settings.n_resamples,
            settings.seed,
            diameters=result.particles["diameter_px"].to_numpy(float),
            pixel_area=1.0 if size_nm is None else (size_nm / NM_PER_UNIT["um"]) ** 2,
            footprints=result.footprints if result.settings.least_cluster == 2 else None,
            progress=progress,
        )
    except InputError as error:
        return str(error)


def _measuring_key(result: GoldResult, settings: DomainSettings) -> str:
    """Return the key of all that ``measure`` reads."""
    particles, clusters = result.particles[["y", "x", "diameter_px"]], result.clusters
    image = particles, result.window.geometry.wkb, result.pixel_size_nm
    return key_of(image, clusters.length, clusters.rule, settings.n_resamples, settings.seed)
