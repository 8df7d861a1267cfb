"""Where Claude Code's files and ccprof's own are."""

import os


def claude_folders() -> list[str]:
    """The config folders that are read when none is named."""
    named = [part.strip() for part in os.environ.get("CLAUDE_CONFIG_DIR", "").split(",") if part.strip()]
    return [os.path.normpath(os.path.expanduser(folder)) for folder in named or ["~/.claude", "~/.config/claude"]]


def data_folder() -> str:
    """For the store, baselines, archives and saved state. It may not exist yet."""
    if home := os.environ.get("CCPROF_HOME"):
        return os.path.abspath(os.path.expanduser(home))
    import platformdirs

    return platformdirs.user_data_dir("ccprof", appauthor=False)


def config_file() -> str:
    if os.environ.get("CCPROF_HOME"):
        return os.path.join(data_folder(), "config.toml")
    import platformdirs

    return os.path.join(platformdirs.user_config_dir("ccprof", appauthor=False), "config.toml")


def make_private(folder: str) -> str:
    """Make a folder, and any missing above it, that only its owner can open."""
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        if parent and parent != folder:
            make_private(parent)
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def write_atomically(path: str, data: bytes, mode: int = 0o600) -> None:
    """Replace a file so that a reader, or a kill, sees all of the old one or all of the new."""
    partial = f"{path}.{os.getpid()}.partial"
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        os.replace(partial, path)
    except BaseException:
        if os.path.exists(partial):
            os.remove(partial)
        raise
