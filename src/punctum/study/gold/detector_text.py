"""What a study's methods say of how its spots were scored."""

from collections import Counter
from collections.abc import Iterable

from punctum.base.text import count_of
from punctum.gold.settings import DETECTOR_VERSION
from punctum.study.gold.micrograph import Micrograph
from punctum.study.output import Output


def with_detector_methods(output: Output, specimens: Iterable[Micrograph]) -> Output:
    """Add the detector, and each lesson with the number of images that it really scored."""
    standards = [s.standard for s in specimens if s.standard and not s.imported_points]
    if not standards:
        return output
    sentences = [
        f"The detector (version {DETECTOR_VERSION}) is a neural network trained on simulated "
        "images, whose candidates were scored against the surest particles of their size."
    ]
    for lesson, images in Counter(s.lesson for s in standards if s.lesson).items():
        sentences.append(
            f"In {count_of(images, 'image')} the scores were refitted by logistic regression to "
            f"{lesson.accepted:,} particles and {lesson.rejected:,} other spots: those that had "
            "been corrected by hand, and all that were counted or not in reviewed images."
        )
    return output.joined(Output("", "", methods=" ".join(sentences)))
