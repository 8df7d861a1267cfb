"""Things that happen in a session and that the reports should notice. Each continues a scene."""

from ccprof.demo import texts
from ccprof.demo.projects import HAIKU, SONNET
from ccprof.demo.scene import Scene
from ccprof.transcript.writer import bash_call, filler, read_call

HOUR_S = 3_600
IDLE_COMPACTION_AFTER_S = 54 * 60


def gradual_compaction(scene: Scene) -> None:
    """Move from task to task without clearing, until the context is full."""
    scene.work_until(scene.project.trigger_tokens, turns=18)
    scene.change()


def manual_compaction(scene: Scene) -> None:
    """Compact by hand before a new task."""
    scene.work_until(85_000, turns=8)
    scene.writer.wait(40)
    scene.writer.compact("manual", seconds=48, recent_files=scene.task.files)
    scene.investigate(scene.next_task())


def idle_compaction(scene: Scene) -> None:
    """Leave a large session alone over lunch."""
    scene.work_until(215_000, turns=16)
    scene.writer.wait(IDLE_COMPACTION_AFTER_S)
    scene.writer.compact("idle", seconds=82)
    scene.writer.wait(900)
    scene.change("Back now. Where were we? Finish that change.")


def advisor_compaction(scene: Scene) -> None:
    """Consult the advisor on an old client, which takes the doubled usage for the context's size."""
    scene.work_until(98_000, turns=9)
    reported_tokens = _consult_advisor(scene)
    scene.ask("Good, do it in that order.")
    scene.writer.compact(seconds=64, pre_tokens=reported_tokens)
    scene.edit(scene.task.files[0])
    scene.answer("The new path is in place, behind the existing check.")


def harmless_advisor_call(scene: Scene) -> None:
    """Consult the advisor with no compaction after it."""
    scene.work(2)
    _consult_advisor(scene)
    scene.change("Good, do it in that order.")


def spike_compaction(scene: Scene) -> None:
    """Read two huge files at once, in a context that had room for many ordinary steps."""
    scene.work_until(128_000, turns=11)
    scene.ask("Check whether the fixtures have any products that would trip this up.")
    sizes = {"tests/fixtures/catalog.json": 24_500, "tests/fixtures/orders.json": 19_000}
    calls = [read_call(scene.writer.absolute(path), filler(size, texts.DATA_ROWS)) for path, size in sizes.items()]
    scene.writer.parallel(calls, **scene.opening_pace())
    scene.answer("Three products have no price. I'll treat those as not for sale.")


def thrashing(scene: Scene) -> None:
    """Read a file that refills a small window, again after each compaction that it causes."""
    scene.ask("Some pages are missing from the search index. Find out which.")
    index = filler(24_800, '{"path": "/ko/시작하기", "title": "시작하기", "words": 412},\n')
    scene.search(scene.opening_pace())
    for _ in range(5):
        scene.writer.read("public/search-index.json", index, **scene.pace())
        scene.search(scene.pace())
    scene.answer("Pages whose names hold a space are skipped when the index is built.")


def pasted_log(scene: Scene) -> None:
    """Paste a whole log into the prompt: a spike with no compaction."""
    scene.ask("Here is the log from last night. What went wrong?\n\n" + filler(31_000, texts.SERVER_LOG))
    scene.answer("The gateway timed out for six minutes, and every order retried at once.", scene.opening_pace())


def large_result(scene: Scene) -> None:
    """Fetch far more than is needed, and carry it through the rest of the session."""
    scene.ask("Are there real examples of this in production?")
    tool = scene.project.mcp_tools[0]
    result = filler(16_500, texts.DATA_ROWS)
    scene.writer.tool(tool, {"query": "select * from staging.products"}, result, run_s=6, **scene.opening_pace())
    scene.answer("Yes, 14 rows in the last month.")
    scene.work(5)


def polling(scene: Scene) -> None:
    """Ask for the state of a CI run over and over."""
    scene.ask("Push it and tell me when CI is green.")
    scene.writer.bash("git push", "Branch pushed.", run_s=2, approval_s=9, **scene.opening_pace())
    for status in ["in_progress"] * 11 + ["completed: success"]:
        scene.writer.bash("sleep 30 && gh run view 88412 --json status", status, run_s=31, seconds=2.5)
    scene.answer("CI is green.")


def rereading(scene: Scene) -> None:
    """Read an unchanged file again and again while it is still in the context."""
    path = "shop/settings.py"
    for prompt in (
        "Which settings affect this?",
        "And the timeouts?",
        "Are the defaults the same in staging?",
    ):
        scene.ask(prompt)
        scene.writer.read(path, texts.source(path, 6_200), **scene.opening_pace())
        scene.answer("Only the retry count and the gateway timeout matter here; both use their defaults.")


def cache_expiry(scene: Scene) -> None:
    """Come back to a large context after its cache has expired."""
    scene.work_until(95_000, turns=6)
    scene.writer.wait(1.6 * HOUR_S)
    scene.change("Sorry, long meeting. Carry on with the last point.")


def model_switch(scene: Scene) -> None:
    """Change model in the middle of a session."""
    scene.work_until(70_000, turns=5)
    scene.writer.wait(30)
    scene.writer.local_command("model", "sonnet", output="Set model to Sonnet 5.6")
    scene.writer.model = SONNET
    scene.change("The rest is mechanical: apply the same change to the other callers.")


def exploration(scene: Scene, report_tokens: int = 450) -> None:
    """Send a subagent through the code, and wait for its report."""
    scene.ask("Does the same mistake appear anywhere else in the code?")
    prompt = f"Find code with the same flaw as {scene.task.files[0]}. {scene.task.finding}"
    with scene.writer.subagent(
        prompt, agent_type="Explore", description="Find similar code", model=HAIKU, **scene.opening_pace()
    ) as agent:
        for task in scene.rng.sample(scene.project.tasks, 4):
            agent.read(task.files[0], scene.source(task.files[0]), seconds=scene.rng.uniform(1, 4))
        agent.reply(filler(report_tokens, texts.AGENT_REPORT), seconds=3 + report_tokens / 150)
    scene.answer("Two other places do the same thing, both on paths that rarely run.")


def wordy_subagent(scene: Scene) -> None:
    """Get back a report that is far longer than its conclusion."""
    exploration(scene, report_tokens=8_400)
    scene.work(4)


def background_review(scene: Scene) -> None:
    """Have a subagent review in the background, and act on its notification."""
    scene.ask("Get a second pair of eyes on the diff while we carry on.")
    prompt = "Review the uncommitted changes and report only real problems."
    with scene.writer.subagent(
        prompt, description="Review the diff", model=SONNET, background=True, **scene.opening_pace()
    ) as agent:
        agent.bash("git diff", texts.source(scene.task.files[0], 1_400), run_s=0.2, seconds=4)
        agent.read(scene.task.files[-1], scene.source(scene.task.files[-1]), seconds=6)
        agent.reply("One problem: no test covers the error path.", seconds=38, thinking_tokens=1_800)
    scene.answer("A review is running in the background.")
    scene.writer.notify(agent)
    scene.edit(scene.task.files[-1])
    scene.answer("The review found an untested error path, so I added a test.")


def skill_use(scene: Scene) -> None:
    """Load a skill and follow it."""
    scene.ask("Review the change before I open the PR.")
    steps = filler(1_600, "- Check that each changed branch has a test.\n")
    scene.writer.skill("code-review", steps, **scene.opening_pace())
    scene.writer.bash("git diff main", texts.source(scene.task.files[0], 1_100), run_s=0.2, **scene.pace())
    scene.answer("No bugs found. One name could be clearer, but it need not hold up the PR.")


def rewind(scene: Scene) -> None:
    """Try an approach, undo the turn and ask for another."""
    scene.ask("Try solving it with a global lock instead.")
    scene.writer.read("shop/db/locks.py", texts.source("locks.py", 4_200), **scene.opening_pace())
    scene.writer.edit("shop/db/locks.py", "timeout=5", "timeout=None", **scene.pace())
    scene.answer("That works, but every checkout now waits for every other.")
    scene.writer.rewind()
    scene.change("Use a unique constraint for this; no locks.")


def interruption(scene: Scene) -> None:
    """Stop a reply with Esc, and refuse a command."""
    scene.ask("Clean up the rest of this module too.")
    scene.writer.aborted_reply("I'll rewrite the module from scratch, starting with", **scene.opening_pace())
    scene.ask("No rewrite. Just remove the dead code.")
    scene.writer.call(bash_call("git clean -fdx").denied(after_s=7), **scene.opening_pace())
    scene.writer.interrupt(during_tool=True)
    scene.change("Leave untracked files alone. Only the unused functions.")


def overload(scene: Scene) -> None:
    """Retry an overloaded API until the client gives up."""
    scene.ask("Now update the docstrings.")
    for attempt in range(1, 7):
        scene.writer.api_retry(2**attempt / 2, attempt=attempt)
    scene.writer.api_failure()
    scene.change("Try again.")


def resume(scene: Scene) -> None:
    """Reopen the session some hours later."""
    scene.work(3)
    scene.writer.resume(after_s=3 * HOUR_S)
    scene.change("Picking this up again: the reviewer wants clearer error messages.")


def fork(scene: Scene) -> None:
    """Try an alternative in a copy of the session."""
    scene.work(3)
    alternative = scene.fork()
    alternative.writer.title(f"{scene.task.title} (alternative)", custom=True)
    alternative.change("In this copy, try doing it in the database instead.")
    alternative.work(3)


def overnight_approval(scene: Scene) -> None:
    """Leave a permission prompt open until the next morning."""
    scene.ask("Run the backfill for last month.")
    command = "uv run python -m pipelines.backfill --days 31"
    scene.writer.bash(command, "31 partitions written", run_s=140, approval_s=15 * HOUR_S, **scene.opening_pace())
    scene.answer("The backfill finished, and the row counts match the source.")


def _consult_advisor(scene: Scene) -> int:
    """Take a turn that asks the advisor, and return the size that its usage reports."""
    scene.ask("This touches live data. Get a second opinion on the plan first.")
    reported_tokens = scene.writer.advisor(
        "Ship the reading side first, so that a rollback never meets data it cannot read.",
        "The advisor agrees, but would ship the reading side first.",
        run_s=scene.rng.uniform(25, 50),
        seconds=scene.opening_pace()["seconds"],
    )
    scene.writer.end_turn()
    return reported_tokens
