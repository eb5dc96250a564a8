from .pipeline import DETECTOR as DETECTOR
from .pipeline import KIND as KIND
from .pipeline import results as results
from .pipeline import study_output as study_output
