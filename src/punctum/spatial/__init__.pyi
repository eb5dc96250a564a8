from .density import kde as kde
from .window import Window as Window
