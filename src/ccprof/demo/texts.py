"""Stock phrases, file contents and command output."""

from pathlib import PurePosixPath
from random import Random

from ccprof.transcript.writer import filler

CHANGE_REQUESTS = (
    "Makes sense. Go ahead and change it.",
    "Add a test in {file} that would have caught this.",
    "What happens in {file} when the input is empty? Handle that too.",
    "That function in {file} is getting long. Split it up.",
    "I'd rather not add a setting for this. Keep it simple.",
    "The names in {file} are confusing. Can you tidy them?",
    "Log a warning there, don't swallow the error.",
    "Close, but existing records have to keep working.",
    "Review comment: the fallback in {file} hides real failures. Please address it.",
)
CHANGE_REPORTS = (
    "Done. I changed `{file}` and added a case for it; the tests pass.",
    "`{file}` now handles that, and its callers needed no change. All tests pass.",
    "I moved the check into one helper in `{file}`. Behaviour is otherwise the same.",
    "Fixed in `{file}`. One test relied on the old behaviour, so I updated it.",
)
QUESTIONS = (
    ("Is this safe to ship today?", "Yes. No data changes, so reverting the commit is a full rollback."),
    ("Does anything else depend on {file}?", "Two other modules do, and neither uses the part that changed."),
    ("Why this approach and not a cache?", "A cache would hide the symptom and add a way to be out of date."),
    ("Summarise the change for the PR.", "Fixes the cause in `{file}` and adds tests for the failing case."),
    ("Any edge cases left?", "One: two updates at the same instant. It is rare, and the later one wins."),
)
NARRATION = ("", "", "Let me check how this is used.", "I'll start with the smallest change.", "")
SKILLS = {
    "code-review": "Review the current diff for bugs, missing tests and unclear names.",
    "release": "Tag a version, write the changelog and watch the deploy.",
    "db-migration": "Write and check a reversible schema migration.",
}
INSTRUCTIONS = "- Run the tests before committing.\n- Prefer small functions and plain names.\n"
SERVER_LOG = "12:04:31 WARN gateway timeout after 30000 ms, retrying order=48213 attempt=2\n"
DATA_ROWS = '{"sku": "KT-2041", "name": "Cast iron pan", "price": "39.90", "stock": 112},\n'
AGENT_REPORT = "- `refresh()` is called from the request handler and the nightly job; neither takes a lock.\n"

_SOURCE_BY_SUFFIX = {
    ".py": (
        "def update_{name}(record, *, now):\n"
        "    if record.expires_at is not None and record.expires_at <= now:\n"
        "        raise ExpiredError(record.id)\n"
        "    return repository.save(replace(record, updated_at=now))\n\n\n"
    ),
    ".sql": "select id, customer_id, sum(amount) as amount\nfrom raw.{name}\ngroup by 1, 2\nunion all\n",
    ".ts": "export function {name}(page: Page): string {{\n  return page.path.normalize('NFC');\n}}\n\n",
    ".md": "## {name}\n\nInstall the package, then run the setup command. 설치한 뒤 설정을 실행합니다.\n\n",
}


def source(path: str, tokens: int) -> str:
    """Return text of about `tokens` tokens that suits the file's type."""
    file = PurePosixPath(path)
    return filler(tokens, _SOURCE_BY_SUFFIX[file.suffix].format(name=file.stem))


def search_matches(paths: tuple[str, ...], word: str, rng: Random) -> str:
    """Return what a search for `word` prints."""
    return "\n".join(f"{path}:{rng.randint(8, 240)}:    result = {word}(record)" for path in paths)


def passing_tests(rng: Random, seconds: float) -> str:
    """Return the output of a good test run."""
    count = rng.randint(24, 160)
    return f"{'.' * count}\n{count} passed in {seconds:.2f}s"


def failing_tests(path: str) -> str:
    """Return the output of a bad test run."""
    return f"Exit code 1\nFAILED {path} - AssertionError: expected 1 result, got 2\n1 failed, 57 passed"
