"""VEGF scenarios as JSON files, with every cell and every parameter."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from punctum.base.errors import InputError
from punctum.base.settings import describe
from punctum.io.export import write_text
from punctum.io.files import reading
from punctum.vegf.scenario import Receptors, Scenario
from punctum.vegf.settings import CELL_TYPES, RECEPTORS, Parameters

FORMAT = "punctum-vegf-scenario"
VERSION = 1
MAX_MEGABYTES = 800
CELL_KEYS = ("origin", *RECEPTORS, "weights")


def write_scenario(scenario: Scenario, path: str | Path) -> None:
    """Save a scenario."""
    write_text(scenario_text(scenario), Path(path))


def scenario_text(scenario: Scenario) -> str:
    """Return a scenario as JSON, with its defaults, so that a later release reads it the same."""
    record = {"format": FORMAT, "version": VERSION, "name": scenario.name, **scenario.to_dict()}
    record["parameters"] = scenario.parameters.to_dict()
    for cell_type in CELL_TYPES:
        record[cell_type] = {key: getattr(getattr(scenario, cell_type), key) for key in CELL_KEYS}
    return f"{_as_json(record)}\n"


def _as_json(value: Any, indent: str = "") -> str:
    """Give each key a line, however many cells it holds."""
    if not isinstance(value, dict):
        return json.dumps(value, default=lambda array: np.asarray(array).tolist())
    lines = (f'{indent}  "{key}": {_as_json(item, indent + "  ")}' for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def read_scenario(path: str | Path) -> Scenario:
    """Load a scenario. What the file leaves out takes the control's value."""
    path = Path(path)
    with reading(path, "a scenario in JSON", MAX_MEGABYTES):
        record = json.loads(path.read_bytes())
    try:
        return _scenario(record, path.stem)
    except (InputError, OverflowError) as error:
        raise InputError(f"{path.name}: {error}") from error


def _scenario(record: Any, name: str) -> Scenario:
    if not isinstance(record, dict) or record.pop("format", None) != FORMAT:
        raise InputError(f'this is not a scenario, since it lacks "format": "{FORMAT}".')
    if (version := record.pop("version", None)) != VERSION:
        raise InputError(
            f"its format version is {version}, and this release of Punctum reads {VERSION}."
        )
    control = Scenario(name=name)
    _check_keys(record, "the scenario", [*control.to_dict(), *CELL_TYPES, "parameters", "name"])
    parameters = record.get("parameters", {})
    _check_keys(parameters, "parameters", control.parameters.to_dict())
    record["parameters"] = Parameters(**parameters)
    for cell_type in CELL_TYPES:
        given = record.get(cell_type, {})
        _check_keys(given, cell_type, CELL_KEYS)
        try:
            record[cell_type] = Receptors(**(vars(getattr(control, cell_type)) | given))
        except InputError as error:
            raise InputError(f"in {cell_type}, {error}") from error
    for field in describe(Scenario):  # Other programs write the number 2 as 2.0.
        value = record.get(field.name)
        if field.kind is int and isinstance(value, float) and value.is_integer():
            record[field.name] = int(value)
    return control.changed(**record)


def _check_keys(record: Any, where: str, known: Collection[str]) -> None:
    """Refuse a misspelt key, which would otherwise leave a default silently in place."""
    if not isinstance(record, dict):
        raise InputError(f"{where} must be names and values in braces.")
    for key in record:
        if key not in known:
            raise InputError(f"'{key}' has no meaning in {where}. These do: {', '.join(known)}.")
