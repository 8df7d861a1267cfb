"""Claude Code's settings and environment variables, as far as they decide when it compacts.

The status line imports this, so it stays light. A missing or bad file or value counts as unset.
"""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ccprof.environment.folders import claude_folders

SMALLEST_WINDOW, LARGEST_WINDOW = 100_000, 1_000_000
_LARGEST_FILE = 1 << 20
_SMALL_MODEL_WINDOW = 200_000


class CompactionSettings(NamedTuple):
    window: int | None = None  # `autoCompactWindow`
    percent: float | None = None
    max_output: int | None = None
    model_window: int | None = None  # where a variable overrides the model's own
    automatic: bool = True


def compaction_settings(
    project: str = "", model: str = "", config_folder: str | None = None, environ: Mapping[str, str] | None = None
) -> CompactionSettings:
    """What applies to `model` in the folder `project`. The defaults are this process's config folder and variables."""
    layers = settings_layers(project, config_folder)
    variables: dict[str, Any] = dict(os.environ if environ is None else environ)
    window, automatic = None, True
    for layer in layers:
        variables |= _table(layer, "env")
        chosen = _model_table(layer, model).get("autoCompactWindow", layer.get("autoCompactWindow"))
        if chosen == "auto":
            window = None
        elif type(chosen) is int and chosen > 0:
            window = chosen
        if type(layer.get("autoCompactEnabled")) is bool:
            automatic = layer["autoCompactEnabled"]

    window = _whole_number(variables.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")) or window
    model_window = _whole_number(variables.get("CLAUDE_CODE_MAX_CONTEXT_TOKENS"))
    if model_window is None and _is_on(variables.get("CLAUDE_CODE_DISABLE_1M_CONTEXT")):
        model_window = _SMALL_MODEL_WINDOW
    disabled = _is_on(variables.get("DISABLE_AUTO_COMPACT")) or _is_on(variables.get("DISABLE_COMPACT"))
    return CompactionSettings(
        window=None if window is None else min(max(window, SMALLEST_WINDOW), LARGEST_WINDOW),
        percent=_percentage(variables.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")),
        max_output=_whole_number(variables.get("CLAUDE_CODE_MAX_OUTPUT_TOKENS")),
        model_window=model_window,
        automatic=automatic and not disabled,
    )


def settings_layers(project: str = "", config_folder: str | None = None) -> list[dict[str, Any]]:
    """The user's, the project's and the local settings. A later one overrides an earlier one."""
    paths = [os.path.join(config_folder or claude_folders()[0], "settings.json")]
    # A transcript may name any folder, and looking into a network share would open a connection.
    if os.path.isabs(project) and project.replace("\\", "/")[:2] != "//":
        paths += [os.path.join(project, ".claude", name) for name in ("settings.json", "settings.local.json")]
    return [_read(path) for path in paths]


def config_folder_of(transcript_path: str) -> str | None:
    """The config folder that a transcript lies in, if it lies in one."""
    folder, name = os.path.split(os.path.dirname(transcript_path))
    while name and name != "projects":
        folder, name = os.path.split(folder)
    return folder if name else None


def _read(path: str) -> dict[str, Any]:
    try:
        if not os.path.isfile(path):  # opening a pipe would block
            return {}
        with open(path, "rb") as file:
            settings = json.loads(file.read(_LARGEST_FILE))
    except (OSError, ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _table(settings: dict[str, Any], key: str) -> dict[str, Any]:
    value = settings.get(key)
    return value if isinstance(value, dict) else {}


def _model_table(layer: dict[str, Any], model: str) -> dict[str, Any]:
    models = _table(layer, "modelSettings")
    plain = model.removesuffix("[1m]")
    return _table(models, model) or _table(models, plain) or _table(models, f"{plain}[1m]")


def _whole_number(value: object) -> int | None:
    text = str(value).strip()
    return int(text) or None if text.isascii() and text.isdigit() and len(text) < 10 else None


def _percentage(value: object) -> float | None:
    try:
        percent = float(str(value))
    except ValueError:
        return None
    return percent if 0 < percent <= 100 else None


def _is_on(value: object) -> bool:
    return str(value).strip().lower() in ("1", "true", "yes", "on")
