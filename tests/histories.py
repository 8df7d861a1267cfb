"""Small histories and sweeps that the tests of the store and the command line share."""

from ccprof.transcript.writer import SessionWriter

HISTORY_REPORTS = (
    "overview",
    "sessions",
    "latency",
    "compare",
    "time",
    "tools",
    "compactions",
    "waste",
    "usage",
    "doctor",
)
SESSION_REPORTS = ("files", "context", "show", "time")
FORMATS = ((), ("--json",), ("--csv",), ("--markdown",))


def short_session(output_tokens=100, **settings):
    """One turn of one request."""
    session = SessionWriter(**settings)
    session.prompt()
    session.reply(output_tokens=output_tokens)
    return session


def busy_session(**settings):
    """Three turns, an hour apart, with tools, a subagent, an advisor call and a compaction."""
    session = SessionWriter(**settings)
    session.prompt("private words")
    session.read("cart.py", "private words")
    session.edit("cart.py")
    session.bash("pytest -k 'private words'", "private words")
    session.hook("lint.sh", 0.5)
    session.reply("private words")
    session.prompt(after_s=3600)
    with session.subagent() as agent:
        agent.tool("Grep", {"pattern": "private words"})
        agent.reply()
    session.api_retry()
    session.advisor()
    session.prompt(after_s=3600)
    session.reply()
    session.compact()
    session.reply()
    session.end_turn()
    return session


def open_every_report(ccprof):
    for command in HISTORY_REPORTS:
        assert ccprof.run(command).out
    for table in ("sessions", "turns", "requests", "tool_calls", "compactions"):
        assert ccprof.run("sql", f"SELECT * FROM {table}").out
    for row in ccprof.json("sessions")["rows"]:
        for command in SESSION_REPORTS:
            assert ccprof.run(command, row["session"], "--markdown").out, command
