"""`ccprof hook`. Whatever happens it prints nothing and exits 0: output can reach the model, and 2 blocks."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ccprof.environment.folders import data_folder
from ccprof.environment.hook_records import is_file_name, log_failure, note_compaction
from ccprof.integration.streams import read_input
from ccprof.transcript.live_input import EVENT_NAMES, HookInput, hook_input

_WORKER = "--worker"
_WAIT_S = 0.6  # of the 1.5 s that the client gives a SessionEnd hook


def serve(args: Sequence[str]) -> None:
    with _logged("", "hook"):
        if len(args) == 3 and args[0] == _WORKER:
            _finish_session(session=args[1], transcript=args[2])
            return
        if args:
            log_failure(data_folder(), "", "hook: ignored its arguments; it takes none")
        given = hook_input(read_input())
        if given.event is None:
            return
        with _logged(given.session, EVENT_NAMES[given.event]):
            if not is_file_name(given.session):
                raise ValueError("the input has no usable session id")
            if given.event == "compaction":
                _before_compaction(given)
            elif os.path.isfile(given.transcript):  # a session without a prompt has none
                _start_worker(given)


def _before_compaction(given: HookInput) -> None:
    home, now = data_folder(), time.time()
    note_compaction(home, given.session, now)

    from ccprof.environment.config import load_config
    from ccprof.integration import archive

    settings = load_config().archive
    if settings.enabled and not given.in_subagent and os.path.isfile(given.transcript):
        if not given.manual:
            time.sleep(archive.FLUSH_S)
        archive.save(home, given.session, given.transcript, now)
    archive.apply_limits(home, settings, now)


def _start_worker(given: HookInput) -> None:
    """Store the session in a process of its own, which outlives the client if the file is huge or the store busy."""
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    # -P keeps the project's folder, where hooks run, off the module path.
    command = [sys.executable, "-P", "-m", "ccprof", "hook", _WORKER, given.session, given.transcript]
    quiet = subprocess.DEVNULL
    worker = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, creationflags=flags
    )
    with suppress(subprocess.TimeoutExpired):
        worker.wait(_WAIT_S)  # a container may stop as soon as the client does


def _finish_session(session: str, transcript: str) -> None:
    with _logged(session, EVENT_NAMES["session_end"]):
        from ccprof.environment.config import load_config
        from ccprof.integration.archive import apply_limits
        from ccprof.integration.session_end import store_session

        store_session(data_folder(), transcript)
        apply_limits(data_folder(), load_config().archive, time.time())


@contextmanager
def _logged(session: str, what: str) -> Iterator[None]:
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        with suppress(Exception):  # with no place for the log, there is nobody to tell
            log_failure(data_folder(), session, f"{what}: {str(error) or type(error).__name__}")
