"""What ``punctum gold`` does to a study's detector before it detects."""

from pathlib import Path

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.store.study import Study
from punctum.store.workers import Workers
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.proposal import sizes_in_study
from punctum.study.gold.standard import kept_lessons
from punctum.study.opening import open_study
from punctum.study.steps import configure


def prepare(
    study: Study[Micrograph],
    progress: Progress,
    *,
    workers: Workers,
    propose_sizes: bool,
    learn: bool,
    learn_from: Path | None,
    undo_learning: bool,
) -> list[str]:
    """Do what the options of these names ask for, and say what came of it."""
    if [learn, learn_from is not None, undo_learning].count(True) > 1:
        raise InputError("Give only one of --learn, --learn-from and --undo-learning.")
    if not (propose_sizes or learn or learn_from or undo_learning):
        return []
    from punctum.study.gold import learning

    news = []
    if propose_sizes:
        if given := study.settings.get("diameter"):
            news.append(f"No sizes are proposed, since the study has its own: {given}.")
        else:
            configure(study, diameter=(proposed := sizes_in_study(study, progress)))
            news.append(f"The gold measures {proposed}. To change that, give --diameter.")
    if learn:
        preview = learning.learn(study, progress, workers)
        learning.apply_lesson(study, preview, workers)
        news.append(f"{preview.sentence()} To go back, give --undo-learning.")
    if learn_from is not None:
        other = open_study(learn_from)
        if not study.settings.get("diameter") and (lessons := kept_lessons(other.settings)):
            configure(study, diameter=lessons[-1].sizes)
        learning.keep_lesson(study, learning.lesson_from(other, study))
        news.append(f"Images that are not reviewed are scored as was learnt in {other.folder}.")
    if undo_learning:
        learning.undo_lesson(study, workers)
        news.append("What was last learnt from corrections is undone.")
    return news
