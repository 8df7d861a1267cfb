"""What type each subagent is. Its own file, its parent's or neither may say."""

from ccprof.model import Record, Transcript
from ccprof.reports.history import History
from ccprof.store.digest import Digest


class AgentType(Record):
    agent: str
    name: str


def agents_named(transcript: Transcript) -> list[AgentType]:
    found = [AgentType(thread.agent, thread.agent_type) for thread in transcript.threads if thread.agent_type]
    calls = (call for thread in transcript.threads for call in thread.calls if call.agent)
    return found + [AgentType(call.agent, call.subject) for call in calls]


AGENTS = Digest("agents", 1, AgentType, agents_named)


def agent_types(history: History) -> dict[tuple[str, str], str]:
    """Each known subagent's type, by session and agent id."""
    rows = history.unfiltered_rows(AGENTS)
    return {(source.session, row.agent): row.name for source, named in rows for row in named}
