"""What a study's methods say of how its spots were scored."""

from collections import Counter
from collections.abc import Iterable

from punctum.base.text import count_of
from punctum.study.gold.micrograph import Micrograph
from punctum.study.output import Output


def with_detector_methods(output: Output, specimens: Iterable[Micrograph]) -> Output:
    """Add the detector, and each lesson with the number of images that it really scored."""
    scored = [s for s in specimens if s.standard and not s.imported_points]
    if not scored:
        return output
    # A study keeps the points of an earlier detector, until it is searched again.
    versions = " and ".join(sorted({str(s.detected.version) for s in scored if s.detected}))
    standards = [s.standard for s in scored if s.standard]
    sentences = [
        f"The detector (version {versions}) is a neural network trained on simulated "
        "images, whose candidates were scored against the surest particles of their size."
    ]
    for lesson, images in Counter(s.lesson for s in standards if s.lesson).items():
        sentences.append(
            f"In {count_of(images, 'image')} the scores were refitted by logistic regression to "
            f"{lesson.accepted:,} particles and {lesson.rejected:,} other spots, as judged "
            "by hand."
        )
    return output.joined(Output("", "", methods=" ".join(sentences)))
