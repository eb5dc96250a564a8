from .dimers import dose_response as dose_response
from .dimers import signalling_dimers as signalling_dimers
from .gain import encounter_gain as encounter_gain
from .settings import SignallingSettings as SignallingSettings
