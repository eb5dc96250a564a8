from .opening import new_study as new_study
from .opening import open_study as open_study
from .opening import study_for as study_for
from .steps import configure as configure
from .steps import detect_all as detect_all
from .steps import refresh as refresh
