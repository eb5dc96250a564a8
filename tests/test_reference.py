"""The reference lists what is public, and the docstrings behind it are whole."""

import re
from pathlib import Path

import griffe
import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = "io spatial gold gold.domains gold.signalling fish receptors vegf study"
ENTRY = re.compile(r"^::: punctum\.(\S+)(?:\n +options: \{members: \[(.*)\]\})?", re.MULTILINE)
ENTRIES = [
    entry.groups()
    for page in sorted((ROOT / "docs" / "reference").glob("*.md"))
    for entry in ENTRY.finditer(page.read_text("utf-8"))
]


@pytest.fixture(scope="module")
def package():
    extensions = griffe.load_extensions(ROOT / "docs" / "scripts" / "settings_in_reference.py")
    return griffe.load(
        "punctum", search_paths=[ROOT / "src"], extensions=extensions, docstring_parser="numpy"
    )


def documented(item, kind):
    sections = [section for section in item.docstring.parsed if section.kind.value == kind]
    return [entry.name for section in sections for entry in section.value if entry.description]


def gaps(item):
    """List what a docstring leaves out, and what it describes that is not there."""
    if not item.docstring:
        return [f"{item.path} has no docstring"]
    if item.is_attribute:
        return []
    if item.is_function or documented(item, "parameters"):
        wanted = {parameter.name for parameter in item.parameters} - {"self", "cls"}
        written = {name.lstrip("*") for name in documented(item, "parameters")}
    else:
        fields = [m for m in item.members.values() if m.is_attribute and not m.docstring]
        wanted = {field.name for field in fields if field.annotation and not field.is_private}
        written = set(documented(item, "attributes"))
    found = [f"{item.path}: {name}" for name in sorted(wanted ^ written)]
    if item.is_function and str(item.returns) != "None" and not documented(item, "returns"):
        found.append(f"{item.path}: its result")
    return found


def shown_members(item, names):
    if names is not None:
        return [item[name] for name in names.split(", ") if name]
    members = item.members.values() if item.is_class else []
    return [member for member in members if member.docstring and not member.name.startswith("_")]


def test_all_that_the_reference_shows_is_documented_in_full(package):
    found = []
    for path, names in ENTRIES:
        for item in (package[path], *shown_members(package[path], names)):
            found += gaps(item)
    assert ENTRIES
    assert found == []


def test_the_reference_shows_all_that_is_exported(package):
    shown = {package[path].canonical_path for path, _ in ENTRIES}
    public = set()
    for name in PACKAGES.split():
        exported = [member for member in package[name].members.values() if member.is_alias]
        assert len(exported) > 2
        public |= {m.canonical_path for m in exported if m.target_path.startswith("punctum.")}
    assert public - shown == set()
