"""What is kept of a shell command: its program and the files that it prints, and never an argument."""

import pytest
from transcript_support import file_states, one_turn, select

from ccprof.transcript import shell
from ccprof.transcript.inputs import as_typed
from ccprof.transcript.printing import printings
from ccprof.transcript.reader import Reader
from ccprof.transcript.resume import advance_to_rest, without_words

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
    "Get-Content notes.txt -Delimiter hunter2",
]
PRINTED = {
    "cat a.py 'b c.py' 2>/dev/null": {"a.py", "b c.py"},
    "head -n 5 a.py; tail -3 b.py": {"a.py", "b.py"},
    "sed -n '1,9p' a.py | head": {"a.py"},
    "sed -n -e 1p -e 5p a.py": {"a.py"},
    "Get-Content -Path a.py -TotalCount 3": {"a.py"},
    "(cd src && cat a.py); cat b.py": {"src/a.py", "b.py"},
    "cat > new.py <<'END-OF-FILE'\ncat x.py\nEND-OF-FILE\ncat a.py": {"a.py"},
    'git commit -m "$(cat <<\'EOF\'\nSay "hi"\nEOF\n)" && cat a.py': {"a.py"},
    "grep x <<< word\ncat a.py": {"a.py"},
    "cat a.py > b.py; cat c.py | wc -l; sed -n -i 1p d.py; echo 'cat e.py'": set(),
    "cat *.py $FILE; cd $DIR && cat a.py": set(),
}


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


@pytest.mark.parametrize(("command", "files"), PRINTED.items())
def test_files_that_a_command_plainly_prints_are_read(ccprof, command, files):
    session = one_turn()
    session.bash(command)
    ccprof.save(session)
    assert set(file_states(ccprof)) == files


def test_a_file_that_the_output_complains_of_was_not_read(ccprof):
    session = one_turn()
    session.bash("cat data.py a.py src; true", "cat: data.py: No such file or directory\nx\ncat: src: Is a directory")
    session.bash("head gone.py; true", "head: cannot open 'gone.py' for reading: No such file or directory")
    session.bash("cat big.log", "<persisted-output>Preview</persisted-output>")
    ccprof.save(session)
    wholes = {file["path"].rpartition("/")[2]: file["whole"] for file in ccprof.json("files")["files"]}
    assert wholes == {"a.py": True, "big.log": False}


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize(
    ("command", "output", "files"),
    [
        ('cat a.py 2>/dev/null || echo "no such thing"', "no such thing", set()),
        ("ls; cat a.py 2>/dev/null || echo 없음; cat b.py", "b.py\r\n없음\r\nx = 1", {"b.py"}),
        ("cat a.py 2>/dev/null || echo none", 'x = "none"\nnone = 1', {"a.py"}),
        ("cat a.py 2>/dev/null || true", "x = 1", {"a.py"}),
        ("cat a.py 2>/dev/null || ls", "b.py", set()),
        ('cat a.py 2>/dev/null || echo "not in $PWD"', "not in /shop", set()),
        ("cat a.py || cat b.py", "x = 1", {"a.py"}),
        ("make || (cat a.py); cat b.py", "x = 1", {"b.py"}),
    ],
)
def test_of_two_alternatives_only_one_that_is_known_to_have_printed_is_read(ccprof, command, output, files, typed):
    session = one_turn()
    (session.shell_command if typed else session.bash)(command, output)
    session.reply()
    ccprof.save(session)
    assert set(file_states(ccprof)) == files


@pytest.mark.parametrize(
    "piece",
    ["\n", " ", "<<a", "a", "$(", "(", '\\"', "A=1 ", "cd a;", "<command-args>", "<ide_selection></ide_selection>"],
)
def test_long_repetitive_text_is_read_in_one_pass(piece):
    """A pattern that backtracks takes minutes to hours on these."""
    text = piece * 100_000
    assert [use.path for use, _ in printings(f"cat a; x <<{text} sleep 1", "/")] == ["/a"]
    assert not shell.sleeps(f"{text}x sleep 1")
    assert len(shell.script(text)) <= 40
    assert as_typed(f"<command-name>/x</command-name>{text}").startswith("/x")
    assert as_typed(f"{text}end").endswith("end")
