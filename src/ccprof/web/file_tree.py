"""Files as nested folders."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from ccprof.render.thread import relative
from ccprof.reports.files import FileRow

_DEEPEST = 24  # a template draws the tree by recursion


class Folder(Struct):
    path: str
    folders: "dict[str, Folder]" = {}
    files: dict[str, FileRow] = {}
    total: int = 0  # of files, at any depth
    is_stale: bool = True  # all of them are


def file_tree(rows: Iterable[FileRow], project: str) -> Folder:
    root = Folder("")
    for row in sorted(rows, key=lambda row: row.path):
        *names, file_name = relative(row.path, project).replace("\\", "/").split("/", _DEEPEST)
        folder = root
        for name in names:
            folder = folder.folders.setdefault(name, Folder(f"{folder.path}{name}/"))
            folder.total += 1
            folder.is_stale &= row.state == "stale"
        folder.files[file_name] = row
    return _joined(root)


def _joined(folder: Folder) -> Folder:
    """A folder that holds nothing but one folder shares its line."""
    folders = {}
    for name, inner in folder.folders.items():
        while len(inner.folders) == 1 and not inner.files:
            [(next_name, inner)] = inner.folders.items()
            name = f"{name}/{next_name}"
        folders[name] = _joined(inner)
    return replace(folder, folders=folders)
