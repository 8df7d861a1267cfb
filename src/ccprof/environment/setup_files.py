"""The files that shape Claude Code's behaviour in a project, and keyed hashes of them."""

import hmac
import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_INSTRUCTION_NAMES = ("CLAUDE.md", "CLAUDE.local.md")
_IN_A_CONFIG_FOLDER = {
    "settings.json": "settings",
    "settings.local.json": "settings",
    "CLAUDE.md": "instructions",
    "rules": "instructions",
    "output-styles": "instructions",
    "hooks": "hook",
    "skills": "skill",
    "commands": "skill",
    "agents": "agent",
    os.path.join("plugins", "installed_plugins.json"): "plugins",
}
_GENERATED = frozenset({".git", "node_modules", "__pycache__", ".venv", ".DS_Store"})
_PROJECT_VARIABLE = re.compile(r"\$\{?CLAUDE_PROJECT_DIR\}?|%CLAUDE_PROJECT_DIR%")
_HEAD_BYTES = 4_000_000  # of a larger file, only this much and the size are hashed


class HashedFile(NamedTuple):
    kind: str
    digest: str


def hash_setup(
    project: str, config_folders: Sequence[str], watched: Sequence[str], key: bytes
) -> dict[str, HashedFile]:
    """By path. Without `key` a hash cannot be checked against a guess, such as of a token in a settings file."""
    hashed: dict[str, HashedFile] = {}
    for path, kind in _setup_files(project, config_folders, watched):
        if path not in hashed and (content := _content(path)) is not None:
            hashed[path] = HashedFile(kind, keyed_hash(key, content))
    for folder in config_folders:
        path = _state_file(folder)
        if servers := _mcp_servers(_json_object(path), project):
            hashed[path] = HashedFile("mcp", keyed_hash(key, json.dumps(servers, sort_keys=True).encode()))
    return {_as_text(path): file for path, file in hashed.items()}


def keyed_hash(key: bytes, content: bytes) -> str:
    return hmac.digest(key, content, "sha256").hex()[:32]


def is_setup_path(path: str, project: str) -> bool:
    """By its name alone, so that it also holds for a file that has come and gone."""
    if not is_within(path, project):
        return False
    parts = path[len(project) :].strip(os.sep).split(os.sep)
    if parts[:2] == [".claude", "worktrees"]:  # whole checkouts, not set-up
        return False
    return ".claude" in parts or parts[-1] in (*_INSTRUCTION_NAMES, ".mcp.json")


def is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _setup_files(project: str, config_folders: Sequence[str], watched: Sequence[str]) -> Iterator[tuple[str, str]]:
    places = [(os.path.join(project, ".mcp.json"), "mcp")]
    places += [
        (os.path.join(folder, name), "instructions") for folder in upwards(project) for name in _INSTRUCTION_NAMES
    ]
    for folder in (os.path.join(project, ".claude"), *config_folders):
        places += [(os.path.join(folder, name), kind) for name, kind in _IN_A_CONFIG_FOLDER.items()]
    slug = re.sub(r"[^A-Za-z0-9]", "-", project)
    places += [(os.path.join(folder, "projects", slug, "memory"), "memory") for folder in config_folders]
    settings = [path for path, kind in places if kind == "settings"]
    places += [(script, "hook") for path in settings for script in _hook_scripts(_json_object(path), project)]
    places += [(path, "watched") for path in watched]
    for place, kind in places:
        yield from ((path, kind) for path in _files_at(place))


def upwards(folder: str) -> Iterator[str]:
    yield folder
    if (parent := os.path.dirname(folder)) != folder:
        yield from upwards(parent)


def _files_at(place: str) -> Iterator[str]:
    """Skills are often links to folders elsewhere, so links are followed, each folder once."""
    if not os.path.isdir(place):
        yield place
    seen = set()
    for folder, subfolders, names in os.walk(place, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(set(subfolders) - _GENERATED)
        yield from (os.path.join(folder, name) for name in names if name not in _GENERATED)


def _content(path: str) -> bytes | None:
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        return None
    try:
        with open(path, "rb") as file:
            return file.read(_HEAD_BYTES) + b" %d" % os.fstat(file.fileno()).st_size
    except OSError:
        return None


def _json_object(path: str) -> dict[str, Any]:
    if not os.path.isfile(path):
        return {}
    try:
        with open(path, "rb") as file:
            return _as_object(json.load(file))
    except (OSError, ValueError, RecursionError):
        return {}


def _as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _hook_scripts(settings: dict[str, Any], project: str) -> Iterator[str]:
    """The files that hook commands name, other than those they write to. Nothing is run."""
    for command in _commands(settings.get("hooks")):
        words = shlex.shlex(command, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        if os.name == "nt":
            words.escape = ""
        try:
            split = list(words)
        except ValueError:
            split = command.split()
        for previous, word in zip(["", *split], split, strict=False):
            expanded = os.path.expanduser(os.path.expandvars(_PROJECT_VARIABLE.sub(lambda _: project, word)))
            path = os.path.normpath(os.path.join(project, expanded))
            if ">" not in previous and os.path.isfile(path):
                yield path


def _commands(hooks: object) -> Iterator[str]:
    if isinstance(hooks, dict):
        if isinstance(hooks.get("command"), str):
            yield hooks["command"]
        hooks = list(hooks.values())
    if isinstance(hooks, list):
        for part in hooks:
            yield from _commands(part)


def _state_file(config_folder: str) -> str:
    """It lies inside a config folder that was named, and beside the default one."""
    inside = os.path.join(config_folder, ".claude.json")
    is_default = config_folder == os.path.realpath(os.path.expanduser("~/.claude"))
    return (
        os.path.expanduser(os.path.join("~", ".claude.json")) if is_default and not os.path.exists(inside) else inside
    )


def _mcp_servers(state: dict[str, Any], project: str) -> dict[str, Any]:
    """The rest of that file changes with every session."""
    projects = _as_object(state.get("projects"))
    local = _as_object(projects.get(project) or projects.get(project.replace("\\", "/")))
    parts = {name: value for name, value in local.items() if "mcp" in name.lower() and name.endswith("Servers")}
    return {name: value for name, value in {"user": state.get("mcpServers"), **parts}.items() if value}


def _as_text(path: str) -> str:
    """A file name need not be UTF-8, but JSON must."""
    return path.encode(errors="replace").decode()
