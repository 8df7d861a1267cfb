"""What type each subagent is. Its own file, its parent's or neither may say."""

from collections.abc import Iterator

from ccprof.analysis.timing.silences import was_started_by
from ccprof.model import AGENT_TOOLS, Record, Transcript
from ccprof.reports.history import History
from ccprof.store.digest import Digest


class AgentType(Record):
    agent: str
    name: str


def agents_named(transcript: Transcript) -> list[AgentType]:
    found = [AgentType(thread.agent, thread.agent_type) for thread in transcript.threads if thread.agent_type]
    calls = (call for thread in transcript.threads for call in thread.calls if call.agent)
    return [*_inferred(transcript), *found, *(AgentType(call.agent, call.subject) for call in calls)]


def _inferred(transcript: Transcript) -> Iterator[AgentType]:
    """The oldest clients record no type, but the calls that were running when a subagent began may agree on one."""
    if transcript.kind != "main":
        return
    launches = [call for thread in transcript.threads for call in thread.calls if call.name in AGENT_TOOLS]
    for thread in transcript.threads:
        if thread.kind == "subagent":
            names = {call.subject for call in launches if was_started_by(thread, call)}
            if len(names) == 1:
                yield AgentType(thread.agent, names.pop())


AGENTS = Digest("agents", 2, AgentType, agents_named)


def agent_types(history: History) -> dict[tuple[str, str], str]:
    """Each known subagent's type, by session and agent id."""
    rows = history.unfiltered_rows(AGENTS)
    return {(source.session, row.agent): row.name for source, named in rows for row in named}
