"""Sessions made of steps in any order, for property tests."""

from ccprof.transcript.writer import SessionWriter, read_call

STEPS = ("turn", "read", "edit", "parallel", "compact", "manual", "rewind", "clear", "silent", "think", "queued")


def played(steps):
    session = SessionWriter()
    session.prompt("시작합니다.")
    can_rewind = False
    for number, step in enumerate(steps):
        name = f"파일_{number % 4}.py"
        if step == "turn":
            session.prompt(f"Prompt {number}.")
            session.reply()
            can_rewind = True
        elif step == "rewind" and can_rewind:
            session.rewind()
            session.prompt("Try again.")
            can_rewind = False
        elif step in ("compact", "manual"):
            session.compact("auto" if step == "compact" else "manual", summary_tokens=50)
            can_rewind = False
        elif step in ("clear", "silent"):
            session.microcompact([session.read(name, tokens=60)], marked=step == "clear")
        elif step == "edit":
            session.edit(name)
        elif step == "parallel":
            session.parallel([read_call(session.absolute(each), "x = 1\n") for each in (name, "other.py")])
        elif step == "think":
            session.reply(thinking_tokens=500)
        elif step == "queued":
            session.queued_prompt("One more thing.")
        else:
            session.read(name, tokens=60)
    return session
