"""Files that Claude sees because a shell command prints them."""

import shutil
import subprocess
from random import Random

import pytest
from transcript_support import file_states, one_turn

from ccprof.transcript.writer import SessionWriter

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
    "cat < a.py; sed -ne 1,5p b.py": {"a.py", "b.py"},
    "cat app/\\[id\\]/a.py 'routes/$id.py' b[0-9].py": {"app/[id]/a.py", "routes/$id.py"},
    "Get-Content a.py,b.py, 'c, d.py'": {"a.py", "b.py", "c, d.py"},
    "X=$(cat a.py); diff <(cat b.py) c.py; cat <(ls d.py)": set(),
    "(cat a.py) | wc -l; { echo; cat b.py; } > out; (Get-Content c.py).Count": set(),
    "if [ -f a.py ]; then\n  cat a.py\nfi\ncase $1 in x) cat b.py;; esac; cat c.py": {"c.py"},
    "make || { echo failed; tail a.py; }; echo done if; cat b.py": {"b.py"},
    "cd -- src && cat a.py": {"src/a.py"},
    "cd src 2>/dev/null || exit; cat a.py": {"src/a.py"},
    "cd src 2>/dev/null || cd /tmp; cat a.py": set(),
    "test -d src && cd src; cat a.py": set(),
    "Push-Location src; cat a.py -Tail 20; Pop-Location; cat b.py": {"src/a.py"},
    "head -qn 5 a.py b.py; sed -n '$=' c.py": {"a.py", "b.py"},
    "cat a.py b.py | head; cat c.py d.py | tail; sed -n 1,5p e.py f.py": {"a.py", "e.py"},
    "test -f a.py || exit 0; cat a.py": set(),
    "if true; then cd src; fi; cat a.py": set(),
}
# Each {} is a file, which may or may not exist.
PIECES = [
    *["cat {} 2>/dev/null"] * 3,
    *["echo ---"] * 2,
    "cat {}",
    "cat {} {} 2>/dev/null",
    "cat {} {} | head -50",
    "cat {} 2>/dev/null | head -5",
    "head -n 2 {} 2>/dev/null",
    "sed -n 1,3p {}",
    "sed -n /nothing/p {}",
    "test -f {}",
    "ls {} >/dev/null",
    "ls {} >/dev/null 2>&1",
    "ls {} 2>/dev/null",
    "echo 'not found'",
    'echo ""',
    "echo $((6 * 7))",
    "true",
    "pwd",
    "X=$(cat {})",
    "(cat {}; cat {}) | wc -l",
    "(echo in; cat {} 2>/dev/null)",
    "{{ cat {} && echo ok; }}",
    "if [ -f {} ]; then\ncat {}\nfi",
]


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
        ("cat a.py 2>/dev/null; echo ---; ls", "---\nb.py", set()),
        ("cat a.py 2>/dev/null; echo ---; ls", "x = 1\n---\na.py", {"a.py"}),
        ("cat a.py 2>/dev/null || echo no; cat b.py 2>/dev/null || echo no", "x = 1\nno", {"a.py"}),
        ("echo -e '\\nA:'; cat a.py 2>/dev/null | head", "A:\nx = 1", {"a.py"}),
        ("sed -n '/def /,/^$/p' a.py; echo ---; ls", "---\na.py", set()),
        ("sed -n '/def /,/^$/p' a.py; echo ---; ls", "def f():\n---\na.py", {"a.py"}),
        ("cat -A a.py | head", "cat: illegal option -- A\nusage: cat [-belnstuv] [file ...]", set()),
        ("cd src && cat a.py 2>/dev/null | head", "Shell cwd was reset to /home/demo/shop", set()),
        ("Get-Content a.py", "(PowerShell completed with no output)", set()),
        ("make >/dev/null && cat a.py || echo failed", "make: *** Error 1\nfailed", set()),
        ("cat a.py b.py; cat c.py", "<persisted-output>x = 1</persisted-output>", {"a.py"}),
        ("git diff; cat a.py", "<persisted-output>diff</persisted-output>", set()),
        ("test -f a.py && cat a.py || echo missing", "missing", set()),
        ("test -f a.py && cat a.py || echo missing", "x = 1", {"a.py"}),
        ("Get-Content a.py -ErrorAction SilentlyContinue; ls", "b.py", set()),
        ("Get-Content a.py; ls", "Get-Content: Cannot find path 'D:\\shop\\a.py' because it does not exist.", set()),
        ("cat src/a.py gone/a.py | head", "x = 1\ncat: gone/a.py: 그런 파일이나 디렉터리가 없습니다", {"src/a.py"}),
        ("cat app.log", "open app.log: Permission denied\nthread: read error", {"app.log"}),
        ("cd gone && cat a.py; ls", "(eval):cd:1: no such file or directory: gone\nb.py", set()),
    ],
)
def test_a_file_that_may_be_missing_is_read_only_if_the_output_shows_it(ccprof, command, output, files, typed):
    session = one_turn()
    (session.shell_command if typed else session.bash)(command, output)
    session.reply()
    ccprof.save(session)
    assert set(file_states(ccprof)) == files


def test_a_chain_has_run_to_its_end_only_if_its_status_is_known_to_be_zero(ccprof):
    session = one_turn()
    session.bash("make && cat a.py", "built\nx = 1")
    session.bash("git status && grep x y && cat c.py && grep z y", "On branch main")
    session.lines[-1]["toolUseResult"]["returnCodeInterpretation"] = "No matches found"
    session.shell_command("make && cat b.py", "make: *** Error 1")
    session.reply()
    ccprof.save(session)
    assert set(file_states(ccprof)) == {"a.py"}


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("seed", range(3))
def test_no_file_is_read_that_a_real_shell_did_not_print(ccprof, tmp_path, seed):
    rng = Random(seed)
    session = SessionWriter(cwd=str(tmp_path))
    session.prompt("Look around.")
    command_of, printed = {}, set()
    for _ in range(300):
        pieces = rng.choices(PIECES, k=rng.randint(1, 5))
        pattern = pieces[0] + "".join(rng.choice(["; ", "\n", " && ", " || "]) + piece for piece in pieces[1:])
        names = [f"{len(command_of) + number}.txt" for number in range(pattern.count("{}"))]
        for name in rng.sample(names, rng.randint(0, len(names))):
            (tmp_path / name).write_text(f"text of {name}\n")
        command = pattern.format(*names)
        done = subprocess.run(["bash", "-c", f"exec 2>&1\n{command}"], cwd=tmp_path, capture_output=True, text=True)
        command_of |= dict.fromkeys(names, command)
        if done.returncode == 0:
            session.bash(command, done.stdout.strip() or "(Bash completed with no output)")
            printed |= {name for name in names if f"text of {name}" in done.stdout}
    ccprof.save(session)
    read = {file["path"].rpartition("/")[2] for file in ccprof.json("files", "--limit", "0")["files"]}
    assert {name: command_of[name] for name in read - printed} == {}
    assert len(read) > len(printed) / 3
