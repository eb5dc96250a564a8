"""What a study's methods say of how its spots were scored."""

from collections import Counter
from collections.abc import Iterable, Iterator

from punctum.base.text import count_of
from punctum.study.gold.micrograph import Micrograph


def detector_methods(specimens: Iterable[Micrograph]) -> Iterator[str]:
    """Name the detector, and each lesson with the number of images that it really scored."""
    scored = [s for s in specimens if s.standard and not s.imported_points]
    if not scored:
        return
    # A study keeps the points of an earlier detector, until it is searched again.
    versions = " and ".join(sorted({str(s.detected.version) for s in scored if s.detected}))
    standards = [s.standard for s in scored if s.standard]
    yield (
        f"The detector (version {versions}) is a neural network trained on simulated "
        "images, whose candidates were scored against the surest particles of their size."
    )
    for lesson, images in Counter(s.lesson for s in standards if s.lesson).items():
        yield (
            f"In {count_of(images, 'image')} the scores were refitted by logistic regression to "
            f"{lesson.accepted:,} particles and {lesson.rejected:,} other spots, as judged "
            "by hand."
        )
