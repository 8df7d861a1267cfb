"""One session's ordinary work: questions, changes and test runs, at the session's own pace."""

import copy
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from random import Random

from ccprof.demo import texts
from ccprof.demo.projects import Project, Task
from ccprof.transcript.writer import Pace, SessionWriter, bash_call, filler, grep_call, read_call

USUAL_REPLY_S = 5.0
SESSION_PACE_SIGMA = 0.22
REQUEST_PACE_SIGMA = 0.45
USUAL_THINKING_TOKENS = 300
THINKING_TOKENS_PER_S = 150
# Keeps ordinary steps well under the size that counts as a spike.
MOST_THINKING_TOKENS = 4_500
REQUESTS_PER_TURN = 3.5
TEXT_TOKENS_PER_TURN = 2_000


@dataclass(frozen=True)
class Client:
    """A version of Claude Code, and how it behaves."""

    version: str
    slowness: float = 1.0
    request_records: bool = True


@dataclass
class Scene:
    """A developer and Claude at work in one session."""

    writer: SessionWriter
    project: Project
    task: Task
    rng: Random
    slowness: float
    instruction_tokens: int
    thinking_tokens: float = USUAL_THINKING_TOKENS
    turns: int = 0
    forks: list["Scene"] = field(default_factory=list)
    _read_at_compaction: dict[str, int] = field(default_factory=dict)

    @classmethod
    def open(
        cls, project: Project, task: Task, client: Client, start: datetime, rng: Random, progress: float
    ) -> "Scene":
        """Set up a session `progress` (0 to 1) of the way through the history."""
        writer = SessionWriter(
            cwd=project.path,
            now=start,
            model=project.model,
            version=client.version,
            branch=rng.choice(("main", f"fix/{PurePosixPath(task.files[-1]).stem.removeprefix('test_')}")),
            prefix_tokens=_between(project.prefix_tokens, progress),
            auto_compact_at=project.trigger_tokens,
            request_records=client.request_records,
            rng=rng,
        )
        slowness = client.slowness * rng.lognormvariate(0, SESSION_PACE_SIGMA)
        return cls(writer, project, task, rng, slowness, _between(project.instruction_tokens, progress))

    def opening_pace(self) -> Pace:
        """Return the timing of a turn's first request."""
        seconds = USUAL_REPLY_S * self.slowness * self.rng.lognormvariate(0, REQUEST_PACE_SIGMA)
        return Pace(seconds=seconds, stream_s=self.rng.uniform(0.4, 2.5), thinking_tokens=self.rng.randint(60, 420))

    def pace(self) -> Pace:
        """Return the timing of a later request, which thinks as hard as the work demands."""
        thinking = min(round(self.thinking_tokens * self.rng.lognormvariate(0, 0.5)), MOST_THINKING_TOKENS)
        if thinking < USUAL_THINKING_TOKENS:
            thinking = 0
        seconds = (2.5 + thinking / THINKING_TOKENS_PER_S) * self.slowness * self.rng.lognormvariate(0, 0.3)
        return Pace(seconds=seconds, stream_s=self.rng.uniform(0.4, 2.5), thinking_tokens=thinking)

    def ask(self, prompt: str) -> None:
        """Start a turn, after the developer has read the last answer."""
        pause_s = min(self.rng.lognormvariate(4.2, 0.8), 900) if self.turns else 0
        self.writer.prompt(prompt, after_s=pause_s)
        if not self.turns:
            self._attach_project_setup()
        self.turns += 1

    def answer(self, text: str, pace: Pace | None = None) -> None:
        """End a turn."""
        self.writer.reply(text, **(pace or self.pace()))
        if self.project.mcp_tools:
            self.writer.stop_hook("scripts/check-format.sh", self.rng.uniform(0.6, 2.4))
        self.writer.end_turn()

    def read(self, *paths: str, pace: Pace | None = None) -> None:
        """Read those of `paths` that are not in the context."""
        count = self.writer.compaction_count
        missing = [path for path in paths if self._read_at_compaction.get(path) != count]
        if missing:
            calls = [read_call(self.writer.absolute(path), self.source(path)) for path in missing]
            self.writer.parallel(calls, **(pace or self.pace()))
            self._read_at_compaction |= dict.fromkeys(missing, self.writer.compaction_count)

    def source(self, path: str) -> str:
        """Return a file's text, which is the same in every session."""
        return texts.source(path, Random(path).randint(700, 2_800))

    def search(self, pace: Pace) -> None:
        """Look for a name among the task's files."""
        word = PurePosixPath(self.rng.choice(self.task.files)).stem.removeprefix("test_")
        call = grep_call(word, texts.search_matches(self.task.files, word, self.rng))
        self.writer.call(call, say=self.rng.choice(texts.NARRATION), **pace)

    def edit(self, path: str) -> None:
        """Change a file, reading it first if need be."""
        self.read(path)
        old = texts.source(path, self.rng.randint(15, 50))
        tool_use_id = self.writer.edit(path, old, texts.source(path, self.rng.randint(60, 160)), **self.pace())
        if self.project.mcp_tools and path.endswith(".py"):
            self.writer.hook("ruff format --quiet", self.rng.uniform(0.2, 0.7), tool_use_id=tool_use_id)

    def run_tests(self) -> None:
        """Run the tests after a change, and now and then fix what they find."""
        run_s = self.rng.lognormvariate(2.0, 0.6)
        if self.rng.random() < 0.15:
            failure = texts.failing_tests(self.task.files[-1])
            self.writer.call(bash_call(self.project.test_command, run_s=run_s).failed(failure), **self.pace())
            self.edit(self.task.files[-1])
        output = texts.passing_tests(self.rng, run_s)
        self.writer.bash(self.project.test_command, output, run_s=run_s, **self.pace())

    def investigate(self, task: Task | None = None) -> None:
        """Take a turn that starts a task."""
        self.task = task or self.task
        self.ask(self.task.prompt)
        self.search(self.opening_pace())
        if self.project.mcp_tools and self.rng.random() < 0.4:
            tool = self.rng.choice(self.project.mcp_tools)
            result = filler(self.rng.randint(300, 1_200), texts.SERVER_LOG)
            run_s = self.rng.uniform(0.5, 4)
            self.writer.tool(tool, {"query": self.task.title}, result, run_s=run_s, **self.pace())
        self.read(*self.task.files[:2])
        self.answer(f"{self.task.finding} The place to change is `{self.task.files[0]}`. Shall I go ahead?")

    def change(self, prompt: str | None = None) -> None:
        """Take a turn that edits a file and tests it."""
        path = self.rng.choice(self.task.files)
        name = PurePosixPath(path).name
        self.ask(prompt or self.rng.choice(texts.CHANGE_REQUESTS).format(file=name))
        self.search(self.opening_pace())
        if self.rng.random() < 0.03:
            self.writer.api_retry(self.rng.uniform(1, 8))
        self.edit(path)
        self.run_tests()
        self.answer(self.rng.choice(texts.CHANGE_REPORTS).format(file=path))

    def discuss(self) -> None:
        """Take a turn that needs no tools."""
        question, answer = self.rng.choice(texts.QUESTIONS)
        self.ask(question.format(file=PurePosixPath(self.task.files[0]).name))
        self.answer(answer.format(file=self.task.files[0]), self.opening_pace())

    def commit(self) -> None:
        """Take a turn that waits for the developer's approval."""
        self.ask("Looks good. Lint and commit it.")
        self.writer.bash(self.project.lint_command, "All checks passed!", run_s=1.8, **self.opening_pace())
        command = f'git commit -am "{self.task.title}"'
        approval_s = min(self.rng.lognormvariate(2.6, 0.9), 240)
        self.writer.bash(command, "3 files changed", run_s=0.3, approval_s=approval_s, **self.pace())
        self.answer(f'Committed as "{self.task.title}".')

    def work(self, turns: int) -> None:
        """Take ordinary turns on the current task."""
        for _ in range(turns):
            if self.rng.random() < 0.6:
                self.change()
            else:
                self.discuss()

    def work_until(self, context_tokens: int, *, turns: int) -> None:
        """Drift between tasks for about `turns` turns, until the context reaches a size or is compacted."""
        compactions = self.writer.compaction_count
        taken = 0
        while self.writer.context.tokens < context_tokens and self.writer.compaction_count == compactions:
            tokens_per_turn = (context_tokens - self.writer.context.tokens) / max(turns - taken, 1)
            thinking = (tokens_per_turn - TEXT_TOKENS_PER_TURN) / REQUESTS_PER_TURN
            self.thinking_tokens = max(thinking, 2 * USUAL_THINKING_TOKENS)
            taken += 1
            if taken % 4 == 0:
                self.investigate(self.next_task())
            else:
                self.change()
        self.thinking_tokens = USUAL_THINKING_TOKENS

    def next_task(self) -> Task:
        """Return the task that follows the current one."""
        tasks = self.project.tasks
        return tasks[(tasks.index(self.task) + 1) % len(tasks)]

    def fork(self) -> "Scene":
        """Return a copy of the session, to be saved along with it."""
        fork = copy.copy(self)
        fork.writer = self.writer.fork()
        fork.forks = []
        fork._read_at_compaction = dict(self._read_at_compaction)
        self.forks.append(fork)
        return fork

    def _attach_project_setup(self) -> None:
        """Write what the client adds to a session's first prompt."""
        self.writer.instructions(filler(self.instruction_tokens, texts.INSTRUCTIONS))
        self.writer.skill_listing(texts.SKILLS)
        if self.project.mcp_tools:
            self.writer.mcp_tools(self.project.mcp_tools)
        self.writer.title(self.task.title)


def _between(sizes: tuple[int, int], progress: float) -> int:
    """Return the size that lies `progress` of the way from the first to the second."""
    first, last = sizes
    return round(first + (last - first) * progress)
