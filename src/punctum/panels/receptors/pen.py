"""Drawing gates with the mouse on a plot of cells."""

from functools import partial

import napari
import numpy as np
from matplotlib.backend_bases import MouseButton, MouseEvent
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from qtpy.QtCore import Signal

from punctum.panels.kit import PlotView
from punctum.receptors.gates import Gate, Polygon, Range
from punctum.study.receptors.plots.gates import Scatter, draw_scatter

GRAB_PX = 7
PEN_COLOUR = "C8"


class GatePlot(PlotView):
    """A scatter plot or histogram to draw on.

    ``drawn`` gives a function that makes the new shape, and ``reshaped`` an old shape and such a
    function, so that the receiver can report a shape that is refused.
    """

    drawn = Signal(object)
    reshaped = Signal(object, object)

    def __init__(self, viewer: napari.Viewer) -> None:
        super().__init__(
            viewer,
            "Drag for a box or a range. Or click the corners of a polygon, and its first corner "
            "to close it; a right click abandons it. Drag a corner to move it.",
            height=280,
        )
        self._scatter: Scatter | None = None
        self._polygons: list[Polygon] = []
        self._corners: list[np.ndarray] = []
        self._pressed: np.ndarray | None = None
        self._held: tuple[Polygon, int] | None = None
        self._sketch: Line2D | None = None
        self.mpl_connect("button_press_event", self._on_press)
        self.mpl_connect("motion_notify_event", self._on_motion)
        self.mpl_connect("button_release_event", self._on_release)

    def show_cells(self, scatter: Scatter | None, gates: tuple[Gate, ...] = ()) -> None:
        """Show cells with their gates, and abandon a shape that was begun."""
        self._scatter, self._corners, self._pressed = scatter, [], None
        self._polygons = [
            part
            for gate in gates
            for part in gate.parts
            if isinstance(part, Polygon) and scatter is not None and scatter.shows(part)
        ]
        self.show_drawing(partial(draw_scatter, scatter=scatter, gates=gates) if scatter else None)

    def _on_press(self, event: MouseEvent) -> None:
        if self._scatter is None:
            return
        if event.button != MouseButton.LEFT:
            self._corners = []
            self._trace([])
        elif event.dblclick:
            self._close()
        else:
            self._pressed = self._pointer(event)
            self._held = None if self._corners else self._corner_near(self._pressed)

    def _on_motion(self, event: MouseEvent) -> None:
        if self._corners:
            self._trace([*self._corners, self._pointer(event)])
        elif self._pressed is not None:
            outline = self._dragged(self._pressed, self._pointer(event))
            self._trace([*outline, outline[0]])

    def _on_release(self, event: MouseEvent) -> None:
        start, self._pressed = self._pressed, None
        if start is None or self._scatter is None:
            return
        end = self._pointer(event)
        if not self._corners and not self._near(start, end):
            self._finish_drag(self._scatter, start, end)
        elif len(self._corners) >= 3 and self._near(end, self._corners[0]):
            self._close()
        elif len(self._scatter.axes) == 2:
            self._corners.append(end)
        self._trace(self._corners)

    def _finish_drag(self, scatter: Scatter, start: np.ndarray, end: np.ndarray) -> None:
        corners = _as_vertices(self._dragged(start, end))
        if self._held is not None:
            old = self._held[0]
            self.reshaped.emit(old, lambda: Polygon(old.x, old.y, corners))
        elif len(scatter.axes) == 2:
            self.drawn.emit(lambda: Polygon(scatter.axes[0], scatter.axes[1], corners))
        else:
            low, high = sorted([float(start[0]), float(end[0])])
            least, most = scatter.edges[0][[0, -1]]
            # A range dragged to the plot's edge is open there, for files that reach further.
            ends = (None if low <= least else low, None if high >= most else high)
            self.drawn.emit(lambda: Range(scatter.axes[0].channel, *ends))

    def _close(self) -> None:
        if self._scatter is not None and len(self._corners) >= 3:
            (x, y), corners = self._scatter.axes, _as_vertices(self._corners)
            self._corners = []
            self._trace([])
            self.drawn.emit(lambda: Polygon(x, y, corners))

    def _dragged(self, start: np.ndarray, end: np.ndarray) -> list[np.ndarray]:
        """Return the outline that a drag makes: a polygon with one corner moved, or a box."""
        if self._held is not None:
            polygon, moved = self._held
            corners = np.array(polygon.vertices, float)
            corners[moved] = end
            return list(corners)
        return list(np.array([start, (end[0], start[1]), end, (start[0], end[1])]))

    def _corner_near(self, place: np.ndarray) -> tuple[Polygon, int] | None:
        for polygon in self._polygons:
            for index, corner in enumerate(polygon.vertices):
                if self._near(place, corner):
                    return polygon, index
        return None

    def _near(self, a: ArrayLike, b: ArrayLike) -> bool:
        on_screen = self.figure.axes[0].transData.transform(np.array([a, b]))
        return bool(np.hypot(*(on_screen[0] - on_screen[1])) <= GRAB_PX * self.device_pixel_ratio)

    def _pointer(self, event: MouseEvent) -> np.ndarray:
        """Return the values under the pointer, held within the plot."""
        axes = self.figure.axes[0]
        place = axes.transData.inverted().transform((event.x, event.y))
        return np.clip(place, *np.transpose([axes.get_xlim(), axes.get_ylim()]))

    def _trace(self, points: list[np.ndarray]) -> None:
        axes = self.figure.axes[0]
        if self._sketch is None or self._sketch not in axes.lines:
            (self._sketch,) = axes.plot([], [], ".-", color=PEN_COLOUR, scalex=False, scaley=False)
        self._sketch.set_data(*np.reshape(points, (-1, 2)).T)
        self.draw_idle()


def _as_vertices(points: list[np.ndarray]) -> tuple[tuple[float, float], ...]:
    return tuple((float(x), float(y)) for x, y in points)
