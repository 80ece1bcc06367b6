"""The notebooks as files: where they are, what parameters they take, and editable copies."""

import ast
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat

from mmsense.errors import InputError

SPEED = "10_speed"  # it needs the machine to itself, so it runs only when named
_PACKAGE = Path(__file__).parent
FOLDER = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"


def find(names: Sequence[str] = ()) -> list[Path]:
    """Notebooks from paths, folders, or a chapter's number or title. With no names, the whole book."""
    bundled = sorted(FOLDER.glob("*.ipynb"))
    found: list[Path] = []
    for name in names or [str(FOLDER)]:
        path = Path(name).expanduser()
        if path.is_dir():
            matches = [notebook for notebook in sorted(path.glob("*.ipynb")) if notebook.stem != SPEED]
        else:
            matches = [path] if path.is_file() else []
        matches = matches or [p for p in bundled if name.zfill(2) in (p.name, p.stem, *p.stem.split("_", 1))]
        if not matches:
            known = ", ".join(notebook.stem for notebook in bundled)
            raise InputError(f"There is no notebook {name!r}. Give a path to one, or one of: {known}.")
        found += [match.resolve() for match in matches]
    found = list(dict.fromkeys(found))
    if len({path.stem for path in found}) < len(found):
        raise InputError("Two of these notebooks have the same file name, so they cannot share a run folder.")
    return found


def read(path: Path) -> Any:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a Jupyter notebook.") from error


def defaults(path: Path) -> dict[str, Any]:
    """The names that the `parameters` cell assigns, with their values where those are literals."""
    cells = [cell.source for cell in read(path).cells if "parameters" in cell.metadata.get("tags", [])]
    try:
        statements = ast.parse("\n".join(cells)).body
    except SyntaxError as error:
        raise InputError(f"The parameters cell of {path.name} is not plain Python: {error.msg}.") from error
    assigned = [(s.targets[0], s.value) for s in statements if isinstance(s, ast.Assign)]
    assigned += [(s.target, s.value) for s in statements if isinstance(s, ast.AnnAssign) and s.value]
    return {target.id: _literal(value, None) for target, value in assigned if isinstance(target, ast.Name)}


def _literal(source: str | ast.expr, otherwise: Any) -> Any:
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError):
        return otherwise


def parameters(notebooks: Sequence[Path], given: Mapping[str, str]) -> dict[Path, dict[str, Any]]:
    """For each notebook, those of the given values that it takes, read as the type of its default."""
    taken = {path: defaults(path) for path in notebooks}
    valid = sorted({name for names in taken.values() for name in names})
    if unknown := [name for name in given if name not in valid]:
        raise InputError(f"No notebook of this run takes {unknown[0]!r}. They take: {', '.join(valid) or 'nothing'}.")

    def typed(name: str, default: Any) -> Any:
        if isinstance(default, str) or name == "corpus":  # a folder may be called 2024
            return given[name]
        value = _literal(given[name], given[name])
        if default is not None and type(value) is not type(default) and (type(default), type(value)) != (float, int):
            raise InputError(f"{name} takes a value like {default!r}, not {given[name]!r}.")
        return value

    return {path: {name: typed(name, names[name]) for name in given if name in names} for path, names in taken.items()}


def copy(folder: Path) -> list[Path]:
    """Copy the notebooks into a folder, unless that would replace a file there."""
    notebooks = sorted(FOLDER.glob("*.ipynb"))
    if present := [path.name for path in notebooks if (folder / path.name).exists()]:
        raise InputError(f"{folder} already holds {present[0]}, so nothing was copied. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return [shutil.copyfile(path, folder / path.name) for path in notebooks]
