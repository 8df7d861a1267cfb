"""Work out and make the changes of `ccprof setup` and `ccprof setup --remove`."""

import json
import os
import shlex
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from ccprof.environment.folders import data_folder, make_private, write_atomically
from ccprof.integration import skill
from ccprof.integration.invocation import own_command, runs, written_options
from ccprof.integration.settings_file import SettingsFile
from ccprof.transcript.live_input import EVENT_NAMES

_REFRESH_S = 30  # the client redraws only after a message, and would never show that the cache went cold
_NEW_FILE, _NEW_SKILLS_FOLDER = "new file", "new skills folder"


class Change(NamedTuple):
    action: Literal["add", "update", "remove"]
    what: str
    detail: str


class _Plan:
    """Changes to a config folder. They stay in memory until a subclass's `apply`."""

    def __init__(self, config_folder: str) -> None:
        self.settings = SettingsFile(os.path.join(config_folder, "settings.json"))
        self.changes: list[Change] = []
        self.notes: list[str] = []
        self._skill_path = skill.skill_path(config_folder)
        self._skills_folder = os.path.dirname(os.path.dirname(self._skill_path))
        # What cannot be seen afterwards: what set-up created, and which containers it found empty.
        self._receipt = set(_receipts().get(self.settings.target, ()))

    def _changes_settings(self) -> bool:
        return any(change.what != "skill" for change in self.changes)

    def _changes_skill(self) -> bool:
        return any(change.what == "skill" for change in self.changes)

    def _hooks(self) -> dict[str, Any]:
        hooks = self.settings.values.get("hooks", {})
        if not isinstance(hooks, dict):
            raise self.settings.refusal('"hooks" is not an object')
        return hooks

    def _groups(self, event: str) -> list[Any]:
        groups = self._hooks().get(event, [])
        if not isinstance(groups, list):
            raise self.settings.refusal(f'"hooks.{event}" is not a list')
        return groups


class Installation(_Plan):
    def __init__(self, config_folder: str) -> None:
        super().__init__(config_folder)
        self.combined_status_line: str | None = None  # a command that shows the user's own line and ours
        self._command = own_command()
        for event in EVENT_NAMES.values():
            self._add_hook(event)
        self._add_status_line()
        self._add_skill()
        if self.settings.values.get("disableAllHooks") is True:
            self.notes.append("disableAllHooks is on, so Claude Code will run neither the hooks nor a status line.")

    def apply(self) -> None:
        if not self.settings.exists:
            self._receipt.add(_NEW_FILE)
        if self._changes_skill() and not os.path.exists(self._skills_folder):
            self._receipt.add(_NEW_SKILLS_FOLDER)
        _save_receipt(self.settings.target, self._receipt)
        if self._changes_settings():
            self.settings.save()
        if self._changes_skill():
            skill.write_skill(self._skill_path, skill.skill_text(self._command))

    def _add_hook(self, event: str) -> None:
        present = [hook for group in self._groups(event) for hook in _hooks_in(group) if _runs(hook, "hook")]
        for hook in present:
            self._repoint(hook, "hook", f"hooks.{event}")
        if present:
            return
        if self.settings.values.get("hooks") == {}:
            self._receipt.add("hooks")
        if self._hooks().get(event) == []:
            self._receipt.add(event)
        command = f"{self._command} hook"
        groups = self.settings.values.setdefault("hooks", {}).setdefault(event, [])
        groups.append({"hooks": [{"type": "command", "command": command}]})
        self.changes.append(Change("add", f"hooks.{event}", command))

    def _add_status_line(self) -> None:
        line, command = self.settings.values.get("statusLine"), f"{self._command} statusline"
        if line is None:
            self.settings.values["statusLine"] = {"type": "command", "command": command, "refreshInterval": _REFRESH_S}
            self.changes.append(Change("add", "statusLine", f"{command} (also every {_REFRESH_S} s)"))
        elif _runs(line, "statusline"):
            self._repoint(line, "statusline", "statusLine")
        else:
            theirs = f'printf %s "$input" | ( {_command_of(line) or "YOUR_COMMAND"} )'
            self.combined_status_line = f'input=$(cat); printf %s "$input" | {command} --after "$({theirs})"'

    def _repoint(self, entry: dict[str, Any], subcommand: str, what: str) -> None:
        """Make an entry that an earlier set-up wrote run this installation."""
        options = written_options(entry["command"], subcommand)
        if options is not None and not entry["command"].startswith(f"{self._command} {subcommand}"):
            entry["command"] = f"{self._command} {shlex.join([subcommand, *options])}"
            self.changes.append(Change("update", what, entry["command"]))

    def _add_skill(self) -> None:
        installed = skill.installed_text(self._skill_path)
        if installed is None:
            self.changes.append(Change("add", "skill", self._skill_path))
        elif not skill.is_untouched(installed):
            self.notes.append(f"Your own {self._skill_path} is left as it is.")
        elif installed != skill.skill_text(self._command):
            self.changes.append(Change("update", "skill", self._skill_path))


class Removal(_Plan):
    def __init__(self, config_folder: str) -> None:
        super().__init__(config_folder)
        for event in EVENT_NAMES.values():
            self._remove_hook(event)
        if self.changes and not self._hooks() and "hooks" not in self._receipt:
            del self.settings.values["hooks"]
        if self._is_ours(self.settings.values.get("statusLine"), "statusline", "statusLine"):
            del self.settings.values["statusLine"]
        installed = skill.installed_text(self._skill_path)
        if installed is not None and skill.is_untouched(installed):
            self.changes.append(Change("remove", "skill", self._skill_path))
        elif installed is not None:
            self.notes.append(f"Your own {self._skill_path} is left as it is.")

    def apply(self) -> None:
        if self._changes_settings():
            if not self.settings.values and _NEW_FILE in self._receipt:
                self.settings.delete()
            else:
                self.settings.save()
        if self._changes_skill():
            skill.remove_skill(self._skill_path)
        if _NEW_SKILLS_FOLDER in self._receipt:
            with suppress(OSError):  # it holds other skills by now
                os.rmdir(self._skills_folder)
        _save_receipt(self.settings.target, set())

    def _remove_hook(self, event: str) -> None:
        groups = self._groups(event)
        for group in list(groups):
            hooks = _hooks_in(group)
            others = [hook for hook in hooks if not self._is_ours(hook, "hook", f"hooks.{event}")]
            if len(others) == len(hooks):
                continue
            if others:
                group["hooks"] = others
            else:
                groups.remove(group)
            if not groups and event not in self._receipt:
                del self._hooks()[event]

    def _is_ours(self, entry: object, subcommand: str, what: str) -> bool:
        """Also lists the entry as a change, or as left alone."""
        command = _command_of(entry)
        if written_options(command, subcommand) is not None:
            self.changes.append(Change("remove", what, command))
            return True
        if runs(command, subcommand):
            self.notes.append(f"Your own command in {what} runs ccprof, and is left as it is.")
        return False


def _hooks_in(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _command_of(entry: object) -> str:
    command = entry.get("command") if isinstance(entry, dict) else None
    return command if isinstance(command, str) else ""


def _runs(entry: object, subcommand: str) -> bool:
    return runs(_command_of(entry), subcommand)


def _receipts_file() -> str:
    return os.path.join(data_folder(), "setup.json")


def _receipts() -> dict[str, list[str]]:
    """By settings file. Without one, removal still works, but may leave an empty file behind."""
    try:
        with open(_receipts_file(), "rb") as file:
            return {path: list(receipt) for path, receipt in json.load(file).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _save_receipt(settings_path: str, receipt: set[str]) -> None:
    old = _receipts()
    new = {path: facts for path, facts in {**old, settings_path: sorted(receipt)}.items() if facts}
    if new != old:
        make_private(data_folder())
        write_atomically(_receipts_file(), json.dumps(new).encode())
