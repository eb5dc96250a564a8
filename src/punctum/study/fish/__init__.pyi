from .pipeline import KIND as KIND
from .pipeline import pooled as pooled
