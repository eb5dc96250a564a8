"""From a study's files to its tables, figures and words."""

from punctum.store.batch import detect_all
from punctum.store.discover import configure, refresh, study_for
from punctum.store.disk import ConflictError, SaveError
from punctum.store.study import Study
from punctum.store.workers import Workers

__all__ = [
    "ConflictError",
    "SaveError",
    "Study",
    "Workers",
    "configure",
    "detect_all",
    "refresh",
    "study_for",
]
