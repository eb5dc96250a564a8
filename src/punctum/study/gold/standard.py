"""The standard by which a micrograph's spots were scored, and the lessons that a study keeps."""

from dataclasses import dataclass
from typing import Any

import pydantic

from punctum.base.errors import InputError
from punctum.gold.detection.standards import Lesson, Look
from punctum.gold.settings import DETECTOR_VERSION, GoldSettings
from punctum.gold.sizes import sizes_text
from punctum.store.specimen import StudySettings

LESSONS = "lessons"
"""The study's setting that lists all lessons. The last holds, and the others serve Undo."""


@dataclass(frozen=True)
class Standard:
    """A look for each size, and the lesson if there was one."""

    looks: tuple[Look, ...]
    lesson: Lesson | None = None


@dataclass(frozen=True)
class KeptLesson:
    """A lesson, which holds only for the sizes and the detector that it was learnt with."""

    lesson: Lesson
    sizes: str
    version: int = DETECTOR_VERSION

    def fits(self, settings: StudySettings) -> bool:
        """Say whether it can be used with these settings."""
        diameter = GoldSettings.from_dict(settings).diameter
        return (self.sizes, self.version) == (sizes_text(diameter), DETECTOR_VERSION)


def kept_lessons(settings: StudySettings) -> list[KeptLesson]:
    """Return a study's lessons, the latest last."""
    if not settings.get(LESSONS):
        return []
    try:
        return pydantic.TypeAdapter(list[KeptLesson]).validate_python(settings[LESSONS])
    except pydantic.ValidationError as error:
        raise InputError(f"The '{LESSONS}' in study.json are damaged.") from error


def as_setting(lessons: list[KeptLesson]) -> Any:
    """Return lessons as the study's settings hold them."""
    return pydantic.TypeAdapter(list[KeptLesson]).dump_python(lessons, mode="json")


def lesson_in_force(settings: StudySettings) -> Lesson | None:
    """Return the latest lesson, unless the sizes have since been changed."""
    lessons = kept_lessons(settings)
    return lessons[-1].lesson if lessons and lessons[-1].fits(settings) else None
