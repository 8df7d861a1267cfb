"""A command as a flat run of pipelines. What stands in a loop, a condition or a substitution is not looked into."""

from collections.abc import Iterator

from msgspec import Struct

from ccprof.transcript.shell.words import OPERATORS, UNREAD, tokens

Stage = list[str]  # a program and its arguments, or all the tokens of a block

_BRACKETS = {"(": ")", "{": "}"}
_BLOCKS = {"if": "fi", "case": "esac", "for": "done", "while": "done", "until": "done", "select": "done"}
BLOCK_OPENERS = frozenset({"{", *_BLOCKS})  # unlike a subshell, these can change the folder for what follows
_BEFORE_A_PROGRAM = OPERATORS | {"{", "then", "else", "do", "!"}
_BETWEEN_STAGES = OPERATORS - {"(", ")"}
_STRUCTURE = OPERATORS.union(*_BRACKETS.items(), *_BLOCKS.items())
_WRITING_ELSEWHERE = frozenset({">", ">>", "1>", "1>>", "&>", "&>>"})
_HIDING_ERRORS = frozenset({"2>", "2>>", "&>", "&>>", "SilentlyContinue", "Ignore"})
_MOST_STEPS = 500  # each is compared with those around it


class Step(Struct):
    joiner: str  # "&&" or "||" if it runs only when what is before it succeeds, or fails
    stages: list[Stage]
    subshell: int = 0  # the same for the steps of one subshell, whose `cd` ends with it

    @property
    def program(self) -> str:
        return self.stages[0][0]


def steps_of(command: str) -> list[Step]:
    words = tokens(command)
    steps = _split(words)
    if not _BRACKETS.keys().isdisjoint(words):
        steps = [inner for number, step in enumerate(steps, 1) for inner in _opened(step, number)]
    return steps if len(steps) <= _MOST_STEPS else [*steps[:_MOST_STEPS], Step("", [[UNREAD]])]


def writes_elsewhere(stage: Stage) -> bool:
    return not _WRITING_ELSEWHERE.isdisjoint(stage)


def hides_errors(stage: Stage) -> bool:
    return not _HIDING_ERRORS.isdisjoint(stage) or (writes_elsewhere(stage) and "2>&1" in stage)


def _split(words: list[str]) -> list[Step]:
    found = []
    joiner, previous = "", ";"
    stages: list[Stage] = [[]]
    closers: list[str] = []
    for token in words:
        if token not in _STRUCTURE:
            stages[-1].append(token)
        elif closers or token not in _BETWEEN_STAGES:
            stages[-1].append(token)
            _follow_nesting(closers, token, previous)
        elif not stages[-1]:  # a line may break after an operator
            continue
        elif token == "|":
            stages.append([])
        else:
            found.append(Step(joiner, stages))
            joiner, stages = token if token in ("&&", "||") else "", [[]]
        previous = token
    return [*found, Step(joiner, stages)] if stages[-1] else found


def _follow_nesting(closers: list[str], token: str, previous: str) -> None:
    is_keyword = previous in _BEFORE_A_PROGRAM
    if token in _BRACKETS:
        closers.append(_BRACKETS[token])
    elif token in _BLOCKS and is_keyword:
        closers.append(_BLOCKS[token])
    elif closers and token == closers[-1] and (is_keyword or not token.isalpha()):
        closers.pop()


def _opened(step: Step, number: int) -> Iterator[Step]:
    """The steps inside a pair of brackets, where they would run and print the same without it."""
    opener, *inside = step.stages[0]
    is_group = len(step.stages) == 1 and inside[-1:] == [_BRACKETS.get(opener)]
    inner = _split(inside[:-1]) if is_group else []
    is_one_chain = step.joiner == "&&" and all(each.joiner == "&&" for each in inner[1:])
    if not inner or (step.joiner and not is_one_chain):
        yield step
        return
    for each in inner:
        yield Step(each.joiner or step.joiner, each.stages, number if opener == "(" else 0)
