from .fcs import read_fcs as read_fcs
from .images import Image as Image
from .images import read_image as read_image
from .images import read_image_info as read_image_info
from .tables import read_table as read_table
from .values import read_cells as read_cells
from .values import read_values as read_values
