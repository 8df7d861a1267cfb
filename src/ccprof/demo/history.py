"""The calendar of the sample history: which session happens when, on which client."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from ccprof.demo import episodes
from ccprof.demo.projects import HANDBOOK, STOREFRONT, WAREHOUSE, Project, Task
from ccprof.demo.scene import Client, Scene
from ccprof.demo.showcase import showcase

Episode = Callable[[Scene], None]

DAYS = 35
SESSIONS = 70
OLD_CLIENT = Client("2.1.226", request_records=False)
RECENT_CLIENT = Client("2.1.331")
SLOW_CLIENT = Client("2.1.358", slowness=2.0)
RECENT_CLIENT_DAYS_AGO = 26
SLOW_CLIENT_DAYS_AGO = 10
PROJECT_ROTATION = (STOREFRONT, WAREHOUSE, STOREFRONT, HANDBOOK, STOREFRONT, WAREHOUSE, HANDBOOK)

# Days before the end, where, and what. The advisor compacts only the old client; idleness only newer ones.
EVENTS: tuple[tuple[int, Project, Episode], ...] = (
    (33, STOREFRONT, episodes.gradual_compaction),
    (31, STOREFRONT, episodes.interruption),
    (29, STOREFRONT, episodes.advisor_compaction),
    (27, WAREHOUSE, episodes.exploration),
    (25, STOREFRONT, episodes.manual_compaction),
    (24, STOREFRONT, episodes.fork),
    (22, STOREFRONT, episodes.gradual_compaction),
    (21, WAREHOUSE, episodes.overnight_approval),
    (19, STOREFRONT, episodes.rewind),
    (18, WAREHOUSE, episodes.idle_compaction),
    (17, HANDBOOK, episodes.resume),
    (15, STOREFRONT, episodes.skill_use),
    (14, STOREFRONT, episodes.gradual_compaction),
    (13, WAREHOUSE, episodes.background_review),
    (12, STOREFRONT, episodes.overload),
    (9, WAREHOUSE, episodes.harmless_advisor_call),
    (8, STOREFRONT, episodes.pasted_log),
    (6, HANDBOOK, episodes.thrashing),
    (5, STOREFRONT, episodes.model_switch),
    (5, WAREHOUSE, episodes.large_result),
    (4, STOREFRONT, episodes.wordy_subagent),
    (3, WAREHOUSE, episodes.cache_expiry),
    (2, STOREFRONT, episodes.polling),
    (1, STOREFRONT, episodes.rereading),
)


@dataclass(frozen=True)
class Appointment:
    """A session that is yet to be written."""

    days_ago: int
    project: Project
    task: Task
    episode: Episode


def generate(config_dir: Path, *, end: datetime, seed: int = 1, scale: int = 1) -> None:
    """Write five weeks of sessions, `scale` times the usual number, that finish just before `end`."""
    midnight = end.replace(hour=0, minute=0, second=0, microsecond=0).astimezone(UTC)
    for number, appointment in enumerate(_appointments(scale)):
        # A generator per session keeps its ids apart from the date and from the other sessions.
        rng = Random(f"{seed}:{number}")
        start = midnight + timedelta(days=-appointment.days_ago, hours=rng.uniform(8.5, 16.5))
        _save(_play(appointment, start, rng), config_dir)
    _save(_showcase_ending_at(end.astimezone(UTC) - timedelta(minutes=2), seed), config_dir)


def _appointments(scale: int) -> Iterator[Appointment]:
    """Yield the events, and enough ordinary sessions to fill the calendar evenly."""
    ordinary_count = (SESSIONS - len(EVENTS) - 2) * scale  # the fork and the showcase are the other two
    plans = list(EVENTS) * scale
    for number in range(ordinary_count):
        days_ago = DAYS - number * DAYS // ordinary_count
        plans.append((days_ago, PROJECT_ROTATION[number % len(PROJECT_ROTATION)], _ordinary_work))

    sessions_so_far: Counter[str] = Counter()
    for days_ago, project, episode in sorted(plans, key=lambda plan: -plan[0]):
        task = project.tasks[sessions_so_far[project.path] % len(project.tasks)]
        sessions_so_far[project.path] += 1
        yield Appointment(days_ago, project, task, episode)


def _ordinary_work(scene: Scene) -> None:
    """Take a few turns in which nothing remarkable happens."""
    scene.work(scene.rng.randint(2, 7))


def _client(days_ago: int) -> Client:
    """Return the client that was installed on a day."""
    if days_ago <= SLOW_CLIENT_DAYS_AGO:
        return SLOW_CLIENT
    return RECENT_CLIENT if days_ago <= RECENT_CLIENT_DAYS_AGO else OLD_CLIENT


def _play(appointment: Appointment, start: datetime, rng: Random) -> Scene:
    """Act out a session from its first prompt to its commit."""
    progress = 1 - appointment.days_ago / DAYS
    scene = Scene.open(appointment.project, appointment.task, _client(appointment.days_ago), start, rng, progress)
    scene.investigate()
    scene.change("Yes, go ahead.")
    appointment.episode(scene)
    scene.commit()
    return scene


def _showcase_ending_at(finish: datetime, seed: int) -> Scene:
    """Play the showcase twice: once to learn its length, then so that it ends at `finish`."""
    appointment = Appointment(0, STOREFRONT, STOREFRONT.tasks[0], showcase)
    rehearsal = _play(appointment, finish, Random(f"{seed}:showcase"))
    length = rehearsal.writer.now - finish
    return _play(appointment, finish - length, Random(f"{seed}:showcase"))


def _save(scene: Scene, config_dir: Path) -> None:
    """Write a session and its forks."""
    for session in (scene, *scene.forks):
        session.writer.save(config_dir)
