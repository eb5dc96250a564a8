"""Step 1 of the Fish metastases panel: a larva's images, from files or from layers."""

from collections.abc import Callable
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from napari.layers import Image
from napari.utils.events import Event

from punctum.base.errors import InputError
from punctum.base.units import NM_PER_UNIT
from punctum.fish.settings import FishSettings
from punctum.io.images import IMAGE_SUFFIXES, read_image_info
from punctum.panels.editing.choice import ImageChoice, is_users_image
from punctum.panels.editing.editor import OpenImage
from punctum.panels.editing.importing import file_filter
from punctum.panels.editing.scale_bar import ScaleBar
from punctum.panels.fish.editor import FishEditor
from punctum.panels.kit import Debounced, LayerChoice, Panel, dialogs, line_edit
from punctum.panels.kit.form import parse_number
from punctum.panels.kit.layers import pixel_size_of
from punctum.panels.kit.widgets import Column
from punctum.study.fish import channels
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE, Images
from punctum.study.fish.colours import Planes, Stack, colours_in, read_larva
from punctum.study.fish.larva import Larva
from punctum.study.fish.pairing import MOST_FILES

TOOLTIPS = {
    BRIGHTFIELD: "The layer that shows the larva's body. With none, you click the landmarks.",
    FLUORESCENCE: "The layer that shows the cells. If one holds both channels, choose it twice.",
}

_Read = tuple[Larva, Images, dict[str, Path], Image | None]
"""What the editor starts on: a larva, its pixels, their files, and the layer that shows them."""


class SourceControls(Column):
    """Opens larvae. ``pending`` means that the chosen layers are not yet in use."""

    def __init__(self, panel: Panel, editor: FishEditor) -> None:
        super().__init__()
        self._panel, self._editor = panel, editor
        self._reader = panel.add_runner()
        self.pending = False
        self._waiting: tuple[list[Image], list[Callable[[], object]]] = [], []
        self._shown_for = editor.opened
        self._layers_of: WeakKeyDictionary[OpenImage[Larva], dict[str, Image]] = WeakKeyDictionary()
        self.choices = {
            role: LayerChoice(panel.viewer, is_users_image, tooltip, none="none")
            for role, tooltip in TOOLTIPS.items()
        }
        self._lines = [self.field(f"{r.capitalize()} layer", c) for r, c in self.choices.items()]
        for choice in self.choices.values():
            choice.changed.connect(partial(self._on_choice_changed, choice))
            choice.activated.connect(self._on_chosen)
        self.choice = ImageChoice(panel, editor)
        self.field("Larva on view", self.choice)
        self.pixel_size = line_edit("unknown", "A pixel's side. Empty keeps all results in pixels.")
        self.pixel_size.editingFinished.connect(panel.guarded(self._on_size_typed))
        self.bar = ScaleBar(panel, editor, "500 µm", self.with_larva)
        self.field("Pixel size (µm)", self.pixel_size, self.bar.button)
        self._guess_soon = Debounced(self, panel.guarded(self._guess_layers))
        panel.relay(panel.viewer.layers.events.inserted, self._on_layer_inserted)
        panel.listen(editor.changed, self._on_editor_changed)
        self._on_editor_changed()
        self._guess_layers()

    def choose_files(self) -> None:
        """Ask for a larva's files, and open them."""
        title = "Choose a larva's brightfield and fluorescence, or one file with both"
        if paths := dialogs.open_files(self, title, file_filter("Images", IMAGE_SUFFIXES)):
            self.open_files(paths)

    def open_files(self, paths: list[Path]) -> None:
        """Open one larva from its files."""
        if len(paths) > MOST_FILES:
            raise InputError("Choose the files of one larva. The Study panel opens many.")
        settings = self._editor.settings
        self._reader.start(
            lambda _: _from_files(paths, settings),
            lambda read: self.open(self._editor.start(*read)),
        )

    def open(self, opened: OpenImage[Larva]) -> None:
        """Put a larva on view."""
        self._editor.show(opened)
        self.pending = False

    def with_larva(self, then: Callable[[], object]) -> None:
        """Act on the larva on view, after putting any newly chosen layers there."""
        if self.pending or self._editor.opened is None:
            self.use_layers(then)
        else:
            then()

    def use_layers(self, then: Callable[[], object] = lambda: None) -> None:
        """Work on the chosen layers, and ``then`` go on."""
        editor, settings = self._editor, self._editor.settings
        if not (layers := self._chosen()):
            raise InputError("Open a larva's images, or choose its layers.")
        stack = list(layers.values())
        # A size that was typed just before Detect was pressed still waits for these layers.
        earlier = self._waiting[1] if self._reader.busy and self._waiting[0] == stack else []
        waiting = [*earlier, then]
        self._waiting = stack, waiting

        def show(opened: OpenImage[Larva]) -> None:
            editor.users_layers[opened], self._layers_of[opened] = stack, layers
            if opened.layer is None or opened.layer not in stack:
                stack[0].visible = False  # Its channels are shown apart.
            elif len(stack) > 1:
                stack[-1].blending = "additive"
                if stack[-1].colormap.name == "gray" and not stack[-1].rgb:
                    stack[-1].colormap = "green"
            self.open(opened)
            for action in waiting:
                action()

        known = [d for d in editor.open_images if editor.users_layers.get(d) == stack]
        if known and known[0].images.keys() >= layers.keys():
            show(known[0])
        else:
            self._reader.start(
                lambda _: _from_layers(layers, settings), lambda read: show(editor.start(*read))
            )

    def _chosen(self) -> dict[str, Image]:
        return {role: c.layer for role, c in self.choices.items() if c.layer is not None}

    def _choose(self, layers: dict[str, Image]) -> None:
        for role, choice in self.choices.items():
            layer = layers.get(role)
            choice.choose(layer if layer in self._panel.viewer.layers else None)

    def _on_choice_changed(self, choice: LayerChoice) -> None:
        if choice.layer is not None:  # A deleted layer must not take the user off their larva.
            self._on_chosen()
        self._show_size()

    def _on_chosen(self, *_: object) -> None:
        self.pending = bool(self._chosen())
        self._show_size()

    def _on_editor_changed(self) -> None:
        if (opened := self._editor.opened) is not self._shown_for:
            if opened is not None:
                self._choose(self._layers_of.get(opened, {}))
            self._shown_for, self.pending = opened, False
        self._show_size()

    def _show_size(self) -> None:
        """Show the pixel size of what Detect would work on."""
        opened, layers = self._editor.opened, list(self._chosen().values())
        if layers and (self.pending or opened is None):
            size = pixel_size_of(layers[-1])
        else:
            size = opened.specimen.pixel_size_nm if opened else None
        for control in (self.pixel_size, self.bar.button):
            control.setEnabled(opened is not None or bool(layers))
        self.pixel_size.setText(f"{size / NM_PER_UNIT['um']:.6g}" if size else "")

    def _on_size_typed(self) -> None:
        if self.pixel_size.isModified():
            self.pixel_size.setModified(False)
            text = self.pixel_size.text().strip()
            size = parse_number(text, "The pixel size") * NM_PER_UNIT["um"] if text else None
            self.with_larva(partial(self._editor.set_pixel_size, size))

    def _on_layer_inserted(self, event: Event) -> None:
        if is_users_image(event.value):
            self._guess_soon.request()

    def _guess_layers(self) -> None:
        """Propose the newest layers that are not in use."""
        images = list(filter(is_users_image, self._panel.viewer.layers))
        for line in self._lines:
            line.setVisible(bool(images))
        pairs = [stack for stack in self._editor.users_layers.values() if len(stack) > 1]
        fresh = [layer for layer in images if not any(layer in stack for stack in pairs)]
        if not fresh:
            return
        fresh = _newest_larva(fresh, images)
        if len(_small_channels(fresh[-1])) > 1:
            roles: dict[str, int] = dict.fromkeys(channels.ROLES, len(fresh) - 1)
        else:
            try:
                names = [layer.name for layer in fresh]
                roles = channels.assign_roles(names, lambda n: _small(fresh[n]), FishSettings())
            except InputError:
                roles = _only_brightfield(fresh)
                self._panel.say("Choose the layers that show the larva and its cells.")
        self._choose({role: fresh[number] for role, number in roles.items()})


def _newest_larva(fresh: list[Image], images: list[Image]) -> list[Image]:
    """Return the channels of the newest file or, if it has one, any layer that may go with it."""

    def of_its_file(layer: Image, among: list[Image]) -> list[Image]:
        return [x for x in among if _file_of(x) and _file_of(x) == _file_of(layer)]

    newest = fresh[-1]
    if len(own := of_its_file(newest, fresh)) > 1:
        return own
    if len(fresh) == 1 or len(of_its_file(fresh[-2], images)) > 1:
        return [newest]
    before, size = pixel_size_of(fresh[-2]), pixel_size_of(newest)
    return [newest] if before and size and not np.isclose(before, size, rtol=0.01) else fresh[-2:]


def _only_brightfield(layers: list[Image]) -> dict[str, int]:
    """Where looks cannot tell the roles, propose the last layer that is named a brightfield."""
    named = [n for n, x in enumerate(layers) if channels.role_named(x.name) == BRIGHTFIELD]
    return {BRIGHTFIELD: named[-1]} if named else {}


def _from_files(paths: list[Path], settings: FishSettings) -> _Read:
    files = channels.roles_of_files(paths, settings)
    images = read_larva(files, settings)
    size = next(filter(None, (read_image_info(path).pixel_size_nm for path in paths)), None)
    name = _shared_name([path.stem for path in paths])
    return _specimen(name, images, size), images, files, None


def _from_layers(layers: dict[str, Image], settings: FishSettings) -> _Read:
    top = list(layers.values())[-1]
    if "T" in top.axis_labels:
        raise InputError(f"{top.name} is a time series. Save each time point as a file of its own.")
    stacks = {role: _pixels(layer) for role, layer in layers.items()}
    parts = _channels(top, _pixels(top)) if len(set(layers.values())) == 1 else {}
    if len(parts) > 1:
        stacks = channels.by_role(parts, settings)
    elif parts and len(layers) > 1:
        raise InputError(
            f"{top.name} does not seem to hold both channels. If it does, right-click the layer "
            "and choose Split Stack."
        )
    images = channels.flattened(stacks)
    if FLUORESCENCE in layers and layers[FLUORESCENCE].rgb and layers[FLUORESCENCE].ndim == 2:
        hues = colours_in(
            {"": np.asarray(stacks[FLUORESCENCE])}, FLUORESCENCE, FLUORESCENCE, settings
        )
        images = Planes({r: Stack(r, x) for r, x in images.items() if r == BRIGHTFIELD} | hues)
    paths = {role: path for role, x in layers.items() if (path := _file_of(x))}
    size = pixel_size_of(top) or next(filter(None, map(_pixel_size_in, paths.values())), None)
    files = {role: path for role, path in paths.items() if _gives(path, role, images, settings)}
    name = _shared_name([layer.name for layer in layers.values()])
    layer = None if len(parts) > 1 else top
    return _specimen(name, images, size), images, files, layer


def _file_of(layer: Image) -> Path | None:
    path = layer.metadata.get("path") or layer.source.path
    return Path(path) if path else None


def _specimen(name: str, images: Images, pixel_size_nm: float | None) -> Larva:
    height, width = next(iter(images.values())).shape
    return Larva(name, (height, width), pixel_size_nm=pixel_size_nm)


def _shared_name(names: list[str]) -> str:
    letters = takewhile(lambda same: len(set(same)) == 1, zip(*names, strict=False))
    return "".join(same[0] for same in letters).rstrip(" _.-") or names[0]


def _pixels(layer: Image) -> Any:
    return layer.data[0] if layer.multiscale else layer.data


def _small(layer: Image) -> Any:
    """Return enough of a layer to tell its looks, without reading all of a large one."""
    data, stacked = layer.data[-1] if layer.multiscale else layer.data, layer.ndim - 2
    stride = slice(None, None, max(min(data.shape[stacked : stacked + 2]) // 200, 1))
    few = channels.MOST_CHANNELS
    planes = [slice(None) if n <= few else slice(n // 2, n // 2 + 1) for n in data.shape[:stacked]]
    return data[*planes, stride, stride]


def _small_channels(layer: Image) -> Images:
    return _channels(layer, _small(layer))


def _channels(layer: Image, pixels: Any) -> Images:
    return channels.channels_of(pixels, "Z" * (layer.ndim - 2) + "YX")


def _pixel_size_in(path: Path) -> float | None:
    try:
        return read_image_info(path).pixel_size_nm
    except InputError:
        return None  # Only another reader knows this file.


def _gives(path: Path, role: str, images: Images, settings: FishSettings) -> bool:
    """Say whether a study would read this very plane from the layer's file."""
    try:
        plane = read_larva({role: path}, settings)[role]
    except (InputError, KeyError):  # A file of several colours has other roles.
        return False
    return role in images and np.array_equal(plane, images[role])
