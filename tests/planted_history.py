"""A history with a given string in every place where a transcript can hold a name or words."""

from datetime import UTC, datetime, timedelta
from random import Random

from ccprof.transcript.writer import SessionWriter

START = datetime(2026, 4, 1, 9, tzinfo=UTC)
CUTOFF = "2026-04-09"


def planted_sessions(word):
    """Sixteen days, one session each. In the second week all is slower, and every name changes."""
    return [_session(f"{word}{day // 8}", day) for day in range(16)]


def _session(word, day):
    is_later = day >= 8
    session = SessionWriter(
        cwd=f"/home/{word}/{word}",
        now=START + timedelta(day),
        branch=word,
        effort=word,
        model=f"claude-{word}-5" if is_later else f"arn:{word}/us.anthropic.claude-opus-4-5-20251101-v1:0",
        version=f"2.1.9-{word}" if is_later else "2.1.8",
        rng=Random(day),
    )
    session.title(word)
    session.skill_listing({word: word})
    session.mcp_tools([f"mcp__{word}__{word}"])
    for turn in range(4):
        session.prompt(f"Prompt {word} `{word}` **{word}**\n```\n{word}\n```", after_s=30)
        session.reply(f"Reply {word}", seconds=(12 if is_later else 3) + turn / 4 + day / 20)
    if day % 8 == 7:
        session.model = "claude-opus-5-6"  # it has a price, so that its findings rank
        session.read(f"{word}/{word}.py", tokens=40_000)
        session.bash(f"program --password {word}-argument", f"{word} " * 12_000)
        session.tool(f"mcp__{word}__{word}", {"query": word}, word, run_s=9)
        session.tool(word, {}, word, run_s=8)
        session.hook(word, 1.0)
        with session.subagent(word, agent_type=word, description=word) as agent:
            agent.reply(f"Report {word}")
        session.compact("auto")
        session.reply(word)
    return session
