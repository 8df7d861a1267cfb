"""The newest session, which the reports on a single session open by default."""

from ccprof.demo import episodes
from ccprof.demo.scene import Scene


def showcase(scene: Scene) -> None:
    """Work through two compactions, and end with files that are stale, read and edited."""
    episodes.exploration(scene)
    scene.work_until(scene.project.trigger_tokens, turns=11)
    episodes.skill_use(scene)
    episodes.spike_compaction(scene)

    scene.investigate(scene.next_task())
    episodes.rewind(scene)
    episodes.background_review(scene)

    scene.ask("Does @docs/architecture.md still describe this correctly?")
    scene.writer.mention("docs/architecture.md", scene.source("docs/architecture.md"))
    scene.read("shop/settings.py", pace=scene.opening_pace())
    scene.answer("Yes. The flow is the same; only the failure case changed.")
