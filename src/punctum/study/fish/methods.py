"""The methods text of one larva or of a study: all that was done, and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from punctum.base.text import count_of
from punctum.base.units import NM_PER_UNIT
from punctum.fish.comparison.density import SMOOTHING
from punctum.fish.foci.pixels import Pixels
from punctum.fish.registration import TAIL_CUT
from punctum.fish.settings import FishSettings
from punctum.study.fish.analysis import CHECKED, LarvaResult
from punctum.study.fish.larva import Larva
from punctum.study.fish.tables import Tables
from punctum.study.fish.template import injection_region, template_of

ORIGINS = {
    "automatic": "chosen automatically as a quarter of a typical tumour's bright core, and above "
    "the yolk's glow",
    "controls": "just above the glow of uninjected controls",
    "typed": "set by hand",
}
# What each edit counts, and what was done to those. The last four are the sources of points.
CORRECTIONS = {
    "add": ("object", "added or accepted"),
    "remove": ("object", "removed"),
    "split": ("cut", "made to split objects"),
    "join": ("object", "joined"),
    "kind": ("object", "marked as mass or focus"),
    "paint": ("pixel", "painted"),
    "erase": ("stroke", "erased"),
    "added": ("point", "added"),
    "removed": ("point", "removed"),
    "moved": ("point", "moved"),
    "confirmed": ("point", "confirmed"),
}


def methods(tables: Tables, has_heatmaps: bool = False) -> str:
    """Describe the analysis for a paper."""
    counted = [result for result in tables.results if result.is_counted]
    measuring = _measuring(counted, tables, has_heatmaps) if counted else []
    return _text(finding_methods(tables), " ".join(measuring))


def finding_methods(tables: Tables) -> str:
    """Describe how the larvae were mapped and their metastases found, with all hand work."""
    placed = [result for result in tables.results if result.registration is not None]
    counted = [result for result in placed if result.is_counted]
    paragraphs = [_mapping(placed, tables)] if placed else []
    if counted:
        paragraphs.append(
            [*_outlining(counted), _what_counted(counted, tables.settings), _added(counted)]
        )
    return _text(*(" ".join(filter(None, sentences)) for sentences in paragraphs))


def _text(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


def _larvae(results: Iterable[LarvaResult]) -> list[Larva]:
    """List each larva's image once, however many colours it has."""
    return list({result.specimen.name: result.specimen for result in results}.values())


def _said(text: str, larvae: Sequence[Larva]) -> str:
    """Fill in the number of larvae that a sentence is about, or say nothing if there are none."""
    if any(larva.time_point for larva in larvae):
        return text.format(count_of(len(larvae), "image of a larva", "images of larvae"))
    return text.format(count_of(len(larvae), "larva", "larvae")) if larvae else ""


def _mapping(results: Sequence[LarvaResult], tables: Tables) -> list[str]:
    settings, larvae = tables.settings, _larvae(results)
    template = "a custom template" if settings.template else "a template"
    own = [larva for larva in larvae if larva.landmarks not in (None, larva.found_landmarks)]
    checked = _larvae(result for result in results if result.verdict == CHECKED)
    accepted = [larva for larva in checked if larva.placed == larva.found_landmarks]
    doubted = [larva for larva in accepted if larva.placed and {*larva.placed.reasons} - {TAIL_CUT}]
    sentences = [
        f"Each larva was mapped onto {template} {template_of(settings).length:.0f} px long by its "
        "outline, snout, tail, eye and yolk."
    ]
    if any(larva.body_channel and larva.found_landmarks for larva in larvae):
        sentences.append("These were found by a neural network trained on simulated larvae.")
    if settings.regions:
        sentences.append("The template's regions were drawn by hand.")
    return [
        *sentences,
        *_pixel_sizes(larvae),
        _said("Detection missed {}, pointed out by hand.", [x for x in larvae if x.pointed_out]),
        _said("Landmarks were placed or corrected by hand in {}.", own),
        _said("The automatic fit was accepted by eye in {}.", accepted),
        f"Of those fits, {len(doubted)} had been flagged as doubtful." if doubted else "",
    ]


def _pixel_sizes(larvae: Sequence[Larva]) -> list[str]:
    """Give the pixel sizes by where they came from."""
    sizes: dict[str, list[tuple[Larva, float]]] = defaultdict(list)
    for larva in larvae:
        if larva.pixel_size_nm is not None:
            is_typed = larva.pixel_size_typed or not larva.recorded_pixel_size_nm
            origin = "typed in" if is_typed else "as recorded with the image"
            sizes[origin].append((larva, larva.pixel_size_nm / NM_PER_UNIT["um"]))
    sentences = []
    for origin, own in sizes.items():
        whose, values = zip(*own, strict=True)
        span = " to ".join(dict.fromkeys(f"{size:.5g}" for size in (min(values), max(values))))
        sentences.append(_said(f"The pixel size was {span} µm, {origin}, for {{}}.", whose))
    return sentences


def _added(results: Sequence[LarvaResult]) -> str:
    """Count what the user made anew, with whichever tool, as the table of foci marks it."""
    pooled = [result for result in results if not result.left_out] or results
    metastases = sum(len(result.foci) for result in pooled)
    added = sum(int((result.foci["source"] == "added").sum()) for result in pooled)
    others = sum(int((result.points["source"] == "added").sum()) for result in pooled) - added
    sentences = []
    if added:
        found = count_of(metastases, "metastasis", "metastases")
        sentences.append(f"Of {found}, {count_of(added, 'was', 'were')} added by hand.")
    if others:
        objects = count_of(
            others, "object that is no metastasis was", "objects that are no metastases were"
        )
        sentences.append(f"{objects} added by hand.")
    return " ".join(sentences)


def _outlining(results: Sequence[LarvaResult]) -> list[str]:
    larvae, sentences = _larvae(results), []
    if any(result.colour is None for result in results):
        sentences.append(
            "Foci were detected as local peaks of fluorescence; a focus's area is the pixels above "
            "half its height."
        )
    if imagings := list(dict.fromkeys(result.imaging for result in results if result.imaging)):
        levels = "; ".join(
            f"{f'{one.label}: ' if one.label else ''}{one.threshold.level:,.7g} counts, "
            f"{ORIGINS[one.threshold.origin]}"
            for one in imagings
        )
        sentences.append(
            "After smoothing by a pixel, all signal in the body over one threshold was outlined "
            f"({levels}). Touching cells were split, and fainter cells were added at a sensitivity "
            f"of {results[0].settings.sensitivity:g}, outlined at half their height."
        )
    if any(result.colour and result.colour.is_stack for result in results):
        sentences.append("Z-stacks were outlined on their projections.")
    if any(larva.neighbours for larva in larvae):
        sentences.append("Signal where two larvae overlapped was given to neither.")
    adjusted = [larva for larva in larvae if larva.sensitivity is not None]
    corrections = [(result, _corrections(result)) for result in results]
    total = sum((own for _, own in corrections), Counter[str]())
    done = ", ".join(
        f"{count_of(total[name], thing)} {how}"
        for name, (thing, how) in CORRECTIONS.items()
        if total[name]
    )
    corrected = _larvae(result for result, own in corrections if own)
    return [
        *sentences,
        _said("The sensitivity was set by hand in {}.", adjusted),
        _said(f"Foci and masses were corrected by hand in {{}}: {done}.", corrected),
    ]


def _corrections(result: LarvaResult) -> Counter[str]:
    """Count the hand work on one colour of a larva. A pixel that was painted twice counts once."""
    if result.colour is None:
        return Counter(
            source for source in result.specimen.points["source"] if source != "detected"
        )
    counts, painted = Counter[str](), list[Pixels]()
    for edit in (result.specimen.edits or {}).get(result.role, ()):
        match edit.action:
            case "paint":
                painted += edit.parts
            case "remove" | "join":
                counts[edit.action] += len(edit.parts)
            case "mass" | "focus":
                counts["kind"] += 1
            case _:
                counts[edit.action] += 1
    return counts + Counter(paint=len(Pixels.union(painted)))


def _what_counted(results: Sequence[LarvaResult], settings: FishSettings) -> str:
    if (region := injection_region(settings)) is None:
        return "No injected mass was set aside, so every focus counted as a metastasis."
    anywhere = settings.count_injection_region or any(result.colour is None for result in results)
    return (
        f"A mass in the {region} was taken as the injected cells, and "
        f"{'all other foci' if anywhere else 'the foci outside that region'} as metastases."
    )


def _measuring(results: Sequence[LarvaResult], tables: Tables, has_heatmaps: bool) -> list[str]:
    sentences = ["Burden is the summed area of the metastases."]
    if injection_region(tables.settings):
        sentences.append(
            "Spread is the distance on the template from the middle of the injection region to "
            "the farthest metastasis, or 0 if there is none."
        )
    if any(result.colour for result in results):
        sentences.append("Tumour area is that of the mass and all foci.")
    if tables.growth["fold_change"].notna().any():
        sentences.append("Growth is the tumour area over that at the larva's first time point.")
    sentences.append(
        "Intensities are sums above the local background. The convex hull, the widest pair and "
        'the foci for half the signal follow Stirling et al., "Analysis tools to quantify '
        'dissemination of pathology in zebrafish larvae".'
    )
    if has_heatmaps:
        sentences.append(
            f"Heatmaps are Gaussian kernel estimates (standard deviation {SMOOTHING:.0%} of body "
            "length), divided by the number of larvae in which each place was seen."
        )
    return sentences
