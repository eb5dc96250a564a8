"""A panel's controls, made from the definition of its settings."""

import re
from collections.abc import Collection
from typing import Generic, TypeVar

from magicgui import widgets
from qtpy.QtCore import QObject, QSignalBlocker, Signal
from qtpy.QtWidgets import QLabel, QWidget

from punctum.base.errors import InputError
from punctum.base.settings import Setting, Settings, describe
from punctum.panels.kit.widgets import Column, keep_narrow, when_typed

S = TypeVar("S", bound=Settings)


class SettingsForm(QObject, Generic[S]):
    """A control for each setting. ``changed`` gives the name of one that the user edited."""

    changed = Signal(str)

    def __init__(self, settings: type[S], sliders: Collection[str] = ()) -> None:
        super().__init__()
        self._settings = settings
        self._fields = {field.name: field for field in describe(settings)}
        self._factors: dict[str, float] = {}
        self._unplaced = list(self._fields)
        self.controls = {n: self._control(f, n in sliders) for n, f in self._fields.items()}
        self.set_value(settings())

    def widget(self, *names: str) -> QWidget:
        """Lay out the named settings or, with no names, all that are not yet placed."""
        column = Column()
        for name in names or tuple(self._unplaced):
            self._unplaced.remove(name)
            field, native = self._fields[name], self.controls[name].native
            label = f"{field.label} ({field.unit})" if field.unit else field.label
            if field.kind is bool:
                column.add(native)
            else:
                column.field(label, native)
        return column

    def basic_widget(self) -> QWidget:
        """Lay out the unplaced settings that are not marked as advanced."""
        return self.widget(*(name for name in self._unplaced if not self._fields[name].advanced))

    def show_in(self, name: str, unit: str, factor: float) -> None:
        """From its next value on, show a placed number in a unit ``factor`` times its own."""
        self._factors[name] = factor
        label = self.controls[name].native.parentWidget().findChild(QLabel)
        label.setText(f"{self._fields[name].label} ({unit})")

    def value(self) -> S:
        """Return the settings, or raise ``InputError`` that names the one at fault."""
        return self._settings(**{name: self._read(field) for name, field in self._fields.items()})

    def set_value(self, settings: S) -> None:
        """Show settings, without ``changed``."""
        with QSignalBlocker(self):
            self.edit(**settings.to_dict())

    def edit(self, **values: object) -> None:
        """Change some settings as a user would, with ``changed``."""
        for name, value in values.items():
            control = self.controls[name]
            if isinstance(control, widgets.LineEdit):
                text = value
                if isinstance(value, float | int):
                    text = f"{value / self._factors.get(name, 1):.12g}"
                control.value = "" if value is None else str(text)
                control.native.setCursorPosition(0)  # Long text shows its start.
                self.changed.emit(name)
            else:
                control.value = value

    def _control(self, field: Setting, slider: bool) -> widgets.Widget:
        if field.kind is bool:
            control = widgets.CheckBox(text=field.label)
        elif field.choices:
            options: list[tuple[str, object]] = [(str(c), c) for c in field.choices]
            if field.optional:
                options.insert(0, ("automatic", None))
            control = widgets.ComboBox(choices=options)
            keep_narrow(control.native)
        elif slider:
            control = widgets.FloatSlider(min=field.minimum, max=field.maximum, step=0.01)
        else:
            control = widgets.LineEdit()
            control.native.setPlaceholderText("automatic" if field.optional else "")
        control.native.setToolTip(field.help)
        control.native.setObjectName(field.name)
        if isinstance(control, widgets.LineEdit):
            when_typed(control.native, lambda: self.changed.emit(field.name))
        else:
            control.changed.connect(lambda: self.changed.emit(field.name))
        return control

    def _read(self, field: Setting) -> object:
        control = self.controls[field.name]
        if not isinstance(control, widgets.LineEdit):
            return control.value
        text = control.value.strip()
        if not text and field.optional:
            return None
        if field.kind is str:
            return text
        number = parse_number(text, field.label) * self._factors.get(field.name, 1)
        return int(number) if field.kind is int and number.is_integer() else number


def parse_number(text: str, label: str) -> float:
    """Read a typed number, with a decimal point or comma."""
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text.strip()):
        raise InputError(
            f"{label}: '{text}' could be {text.replace(',', '')} or {text.replace(',', '.')}. "
            "Type the one you mean."
        )
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(f"{label} must be a number, not '{text}'.") from None
