"""A Griffe extension that documents each setting from its declaration."""

import inspect
import pkgutil
import textwrap

import griffe

from punctum.base.settings import Setting, describe

HEADING = "\n\nParameters\n----------"


class SettingsInReference(griffe.Extension):
    def on_class(self, *, cls: griffe.Class, **kwargs: object) -> None:
        if any(base.name == "Settings" for base in cls.mro()):
            document_settings(cls)
        # A result is not built by its user, so it shows no signature.
        if cls.docstring and HEADING not in cls.docstring.value:
            cls.members.pop("__init__", None)

    def on_function(self, *, func: griffe.Function, **kwargs: object) -> None:
        """Show a default that is taken from a setting as its number."""
        if func.docstring and HEADING in func.docstring.value:
            for name, given in inspect.signature(
                pkgutil.resolve_name(func.path)
            ).parameters.items():
                if isinstance(given.default, int | float):
                    func.parameters[name].default = repr(given.default)


def document_settings(cls: griffe.Class) -> None:
    settings = describe(pkgutil.resolve_name(cls.path))
    if HEADING not in cls.docstring.value:
        cls.docstring.value += HEADING
    for setting in settings:
        cls.docstring.value += f"\n{setting.name}\n{textwrap.indent(description(setting), '    ')}"
        cls.parameters[setting.name].default = repr(setting.default)


def description(setting: Setting) -> str:
    limits = (("at least", setting.minimum), ("at most", setting.maximum))
    notes = [f"in {setting.unit}"] if setting.unit else []
    notes += [f"{words} {limit:,g}" for words, limit in limits if limit is not None]
    label = f"**{setting.label}** ({', '.join(notes)})" if notes else f"**{setting.label}**"
    return f"{label}. {setting.help}"
