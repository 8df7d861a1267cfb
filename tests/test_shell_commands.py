"""What is kept of a shell command: its program, and never an argument."""

import pytest
from transcript_support import one_turn, select

from ccprof.transcript.inputs import as_typed
from ccprof.transcript.reader import Reader
from ccprof.transcript.resume import advance_to_rest, without_words
from ccprof.transcript.shell import programs
from ccprof.transcript.shell.printing import printings

PROGRAMS = {
    "git status": "git",
    "cd src && A=1 B='x y' sudo ./bin/run.sh --now": "run.sh",
    "cd $(git rev-parse --show-toplevel) && timeout 5 make": "make",
    "export A=1 B=2; npm test": "npm",
    '$env:K = "v"; dotnet build': "dotnet",
    '& "C:\\Program Files\\Git\\git.exe" log': "git",
    "# look\nout=$(ls -l)": "ls",
    "A=1 \\\n  python3 x.py": "python3",
}
WITH_SECRETS = [
    "TOKEN=hunter2 deploy hunter2",
    'TOKEN="a hunter2 b" deploy',
    "TOKEN=`echo hunter2 x` deploy",
    "TOKEN=${OTHER:-a hunter2 b} deploy",
    'TOKEN="$(echo "a hunter2 b")" deploy',
    "TOKEN=$( echo a )hunter2 deploy",
    "TOKEN=$'a\\' hunter2 b' deploy",
    "TOKEN+=a/hunter2 deploy",
    "TOKENS=(hunter2 b); deploy",
    "export A=1 hunter2; deploy",
    '$env:K="hunter2"; deploy',
    "$key=ConvertTo-SecureString hunter2 -AsPlainText",
    "$key=@'\nit's hunter2 b\n'@",
    "'hunter2' | gh auth login --with-token",
    "'a/hunter2' | gh auth login --with-token",
    "https://example.com/services/hunter2",
    "curl\u00a0example.com/hunter2",
    "echo\u3000keys/hunter2",
    "curl -d @- https://example.com/hunter2.sh",
    "notify --key /keys/hunter2.py",
    "python <<EOF\ncat hunter2\nEOF",
    "python <<\\EOF\ncat hunter2\nEOF",
    "python <<'---'\ncat hunter2\n---",
    "python <<EOF\n  EOF\ncat hunter2\nEOF",
    "diff /dev/fd/3 3<<A - <<B\nx\nA\ncat hunter2\nB",
    "echo @'\nit's\ncat hunter2\n'@",
    'echo "never closed; cat hunter2',
    'echo "$(echo "a; cat hunter2 b")"',
    "cat `find . -name hunter2 -print`",
    "cat <<< hunter2",
    "cat notes.txt 2>/dev/null || echo hunter2",
    "sed -n -e 1p -e /hunter2/p notes.txt",
    "sed -n -e 1p -Ee /hunter2/p notes.txt",
    "sed -E -n /hunter2/p notes.txt",
    "sed -n -l 5 /hunter2/p notes.txt",
    "Get-Content notes.txt -Delimiter hunter2",
]


def test_a_call_is_named_for_the_program_that_does_the_work(ccprof):
    session = one_turn()
    for command in PROGRAMS:
        session.bash(command)
    ccprof.save(session)
    found = select(ccprof, "SELECT subject FROM tool_calls ORDER BY called_at")
    assert found == [(program,) for program in PROGRAMS.values()]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ('"$CLAUDE_PROJECT_DIR"/.claude/hooks/lint.sh --fix', "lint.sh"),
        ('KEY=a/b.py uv run --quiet "${CLAUDE_PLUGIN_ROOT}/check.py" other.py', "check.py"),
        ("[ -f x ] && /usr/bin/python3 hooks/check.py", "check.py"),
        ("curl https://example.com/a.sh", "curl"),
    ],
)
def test_a_hook_is_named_for_the_script_that_it_runs(ccprof, command, name):
    session = one_turn()
    session.stop_hook(command, 3)
    ccprof.save(session)
    [hook] = ccprof.json("time")["hooks"]
    assert name in hook["key"]


@pytest.mark.parametrize("command", WITH_SECRETS)
def test_no_argument_reaches_the_store_or_a_checkpoint(ccprof, command):
    session = one_turn()
    session.bash(command)
    session.hook(command, 1)
    session.stop_hook(command, 1)
    session.shell_command(command)
    session.tool("Skill", {"skill": f"deploy\n{command}"})
    session.reply(command)
    reader = Reader(str(ccprof.save(session)))
    ccprof.run("time")
    advance_to_rest(reader, 1 << 20)
    kept = without_words(reader) + b"".join(path.read_bytes() for path in ccprof.home.glob("*.sqlite*"))
    assert kept.count(b"/home/demo/shop") > 1
    assert b"hunter2" not in kept


@pytest.mark.parametrize(
    "piece",
    ["\n", " ", "<<a", "a", "$(", "(", '\\"', "A=1 ", "cd a;", "<command-args>", "<ide_selection></ide_selection>"],
)
def test_long_repetitive_text_is_read_in_one_pass(piece):
    """A pattern that backtracks takes minutes to hours on these."""
    text = piece * 100_000
    assert [use.path for use, *_ in printings(f"cat a; x <<{text} sleep 1", "/")] == ["/a"]
    assert not programs.sleeps(f"{text}x sleep 1")
    assert len(programs.script(text)) <= 40
    assert as_typed(f"<command-name>/x</command-name>{text}").startswith("/x")
    assert as_typed(f"{text}end").endswith("end")
