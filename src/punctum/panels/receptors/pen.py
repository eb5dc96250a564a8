"""Drawing and moving gates with the mouse on a plot of cells."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import napari
import numpy as np
import shapely
from matplotlib.backend_bases import MouseButton, MouseEvent
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QKeyEvent, QKeySequence, QWheelEvent

from punctum.panels.kit import PlotView
from punctum.panels.kit.keys import OwnKeys
from punctum.receptors.gates import Polygon, Range
from punctum.receptors.sample import Floats
from punctum.study.receptors.gate_edits import Shape
from punctum.study.receptors.plots.gates import Scatter, draw_scatter
from punctum.study.style import colour

GRAB_PX = 7
PEN_COLOUR = colour(4)
ZOOM_PER_STEP = 1.25
Drag = Callable[[Floats], Shape]
"""Gives the shape that a drag would make if it ended at a place."""


class GatePlot(PlotView):
    """A scatter plot or histogram to draw on.

    ``shaped`` gives the name of the gate that was moved, or "" for a new one, and a function that
    makes its shape, so that the receiver can report one that is refused. ``zoomed`` gives limits.
    """

    shaped = Signal(str, object)
    zoomed = Signal(list)
    undo_asked = Signal()
    redo_asked = Signal()

    def __init__(self, viewer: napari.Viewer) -> None:
        super().__init__(viewer)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        OwnKeys(self)
        self._scatter: Scatter | None = None
        self._shapes: Mapping[str, Shape] = {}
        self._limits: list[Floats] = []
        self._corners: list[Floats] = []
        self._pressed: Floats | None = None
        self._held: tuple[str, Drag] | None = None
        self._sketch: Line2D | None = None
        self.mpl_connect("button_press_event", self._on_press)
        self.mpl_connect("motion_notify_event", self._on_motion)
        self.mpl_connect("button_release_event", self._on_release)
        self.mpl_connect("scroll_event", self._on_scroll)

    def show_cells(self, scatter: Scatter | None, shapes: Mapping[str, Shape]) -> None:
        """Show cells with their gates. A polygon that was begun lasts while the axes do."""
        if scatter is None or self._scatter is None or scatter.axes != self._scatter.axes:
            self._corners, self._pressed = [], None
        self._scatter = scatter
        self._limits = [edges[[0, -1]] for edges in scatter.edges] if scatter else []
        self._shapes = {name: s for name, s in shapes.items() if scatter and scatter.shows(s)}
        self.show_drawing(
            partial(draw_scatter, scatter=scatter, shapes=shapes) if scatter else None
        )
        if self._corners:
            self._trace(self._corners)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Abandon a shape, undo and redo."""
        if event.key() == Qt.Key.Key_Escape:
            self._abandon()
        elif event.matches(QKeySequence.StandardKey.Undo):
            self.undo_asked.emit()
        elif event.matches(QKeySequence.StandardKey.Redo):
            self.redo_asked.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Take the wheel, for zooming."""
        FigureCanvasQTAgg.wheelEvent(self, event)

    def _on_scroll(self, event: MouseEvent) -> None:
        if self._scatter is None:
            return
        factor = ZOOM_PER_STEP ** -np.clip(event.step, -3, 3)
        sides = zip(self._scatter.axes, self._limits, self._pointer(event), strict=False)
        self._limits = [
            axis.value_at(axis.place(at) + factor * (axis.place(limits) - axis.place(at)))
            for axis, limits, at in sides
        ]
        self.zoomed.emit(self._limits)

    def _on_press(self, event: MouseEvent) -> None:
        if self._scatter is None:
            return
        if event.button != MouseButton.LEFT:
            self._abandon()
        elif event.dblclick and len(self._corners) >= 3:
            self._close(self._scatter)
        else:
            self._pressed = start = self._pointer(event)
            new = "", partial(_new_shape, self._scatter, start)
            self._held = None if self._corners else self._grip(self._scatter, start) or new

    def _on_motion(self, event: MouseEvent) -> None:
        if self._corners:
            self._trace([*self._corners, self._pointer(event)])
        elif self._pressed is not None and self._held is not None:
            try:
                self._trace(self._outline(self._held[1](self._pointer(event))))
            except ValueError:
                self._trace([])  # It has no area yet.

    def _on_release(self, event: MouseEvent) -> None:
        start, self._pressed = self._pressed, None
        if start is None or self._scatter is None:
            return
        end = self._pointer(event)
        if self._held is not None and not self._near(start, end):
            name, drag = self._held
            self.shaped.emit(name, partial(drag, end))
        elif len(self._corners) >= 3 and self._near(end, self._corners[0]):
            self._close(self._scatter)
        elif len(self._scatter.axes) == 2:
            self._corners.append(end)
        self._trace(self._corners)

    def _abandon(self) -> None:
        self._corners, self._pressed = [], None
        if self._scatter is not None:
            self._trace([])

    def _close(self, scatter: Scatter) -> None:
        (x, y), corners = scatter.axes, _as_vertices(self._corners)
        self._abandon()
        self.shaped.emit("", lambda: Polygon(x, y, corners))

    def _grip(self, scatter: Scatter, at: Floats) -> tuple[str, Drag] | None:
        """Take hold of a polygon's corner or a range's end, or else of a whole polygon."""
        channels = [axis.channel for axis in scatter.axes]
        for name, shape in self._shapes.items():
            if isinstance(shape, Polygon):
                for index, corner in enumerate(shape.vertices):
                    if self._near(at, corner):
                        return name, partial(_corner_moved, shape, index)
                continue
            side = channels.index(shape.channel)
            ends = np.clip(shape.limits, *scatter.edges[side][[0, -1]])
            for held, other in zip(ends, shape.limits[::-1], strict=True):
                if self._near(at, np.where(np.arange(2) == side, held, at)):
                    return name, partial(_range_to, scatter, side, other)
        for name, shape in reversed(list(self._shapes.items())):
            if isinstance(shape, Polygon):
                place = shape.x.place(at[0]), shape.y.place(at[1])
                if shapely.intersects_xy(shapely.Polygon(shape.places), *place):
                    return name, partial(_moved, shape, at)
        return None

    def _outline(self, shape: Shape) -> Sequence[ArrayLike]:
        if isinstance(shape, Polygon):
            return [*shape.vertices, shape.vertices[0]]
        assert self._scatter is not None
        axes = self.figure.axes[0]
        box = [axes.get_xlim(), axes.get_ylim()]
        side = [axis.channel for axis in self._scatter.axes].index(shape.channel)
        box[side] = tuple(np.clip(shape.limits, *box[side]))
        return [(box[0][i], box[1][j]) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))]

    def _near(self, a: ArrayLike, b: ArrayLike) -> bool:
        on_screen = self.figure.axes[0].transData.transform(np.array([a, b]))
        return bool(np.hypot(*(on_screen[0] - on_screen[1])) <= GRAB_PX * self.device_pixel_ratio)

    def _pointer(self, event: MouseEvent) -> Floats:
        """Return the values under the pointer, held within the plot."""
        axes = self.figure.axes[0]
        place = axes.transData.inverted().transform((event.x, event.y))
        return np.asarray(np.clip(place, *np.transpose([axes.get_xlim(), axes.get_ylim()])))

    def _trace(self, points: Sequence[ArrayLike]) -> None:
        axes = self.figure.axes[0]
        if self._sketch is None or self._sketch not in axes.lines:
            (self._sketch,) = axes.plot([], [], ".-", color=PEN_COLOUR, scalex=False, scaley=False)
        self._sketch.set_data(*np.reshape(np.array(points), (-1, 2)).T)
        self.draw_idle()


def _new_shape(scatter: Scatter, start: Floats, end: Floats) -> Shape:
    if len(scatter.axes) == 1:
        return _range_to(scatter, 0, float(start[0]), end)
    corners = [tuple(start), (end[0], start[1]), tuple(end), (start[0], end[1])]
    return Polygon(scatter.axes[0], scatter.axes[1], _as_vertices(corners))


def _range_to(scatter: Scatter, side: int, fixed: float, end: Floats) -> Range:
    """A range that reaches past the last cell is open there, for tubes that reach further."""
    low, high = sorted([fixed, float(end[side])])
    least, most = scatter.spans[side]
    channel = scatter.axes[side].channel
    return Range(channel, None if low <= least else low, None if high >= most else high)


def _corner_moved(polygon: Polygon, moved: int, end: Floats) -> Polygon:
    corners = np.array(polygon.vertices)
    # A box stays a box: the corners that share the moved one's x or y follow it.
    is_box = len(corners) == 4 and (corners == np.roll(corners, 1, axis=0)).any(axis=1).all()
    follows = corners == corners[moved] if is_box else (np.arange(len(corners)) == moved)[:, None]
    return Polygon(polygon.x, polygon.y, _as_vertices(list(np.where(follows, end, corners))))


def _moved(polygon: Polygon, start: Floats, end: Floats) -> Polygon:
    sides = zip((polygon.x, polygon.y), polygon.places.T, start, end, strict=True)
    x, y = (axis.value_at(p + axis.place(b) - axis.place(a)) for axis, p, a, b in sides)
    return Polygon(polygon.x, polygon.y, _as_vertices(list(zip(x, y, strict=True))))


def _as_vertices(points: Sequence[ArrayLike]) -> tuple[tuple[float, float], ...]:
    return tuple((x, y) for x, y in np.array(points, dtype=float).tolist())
