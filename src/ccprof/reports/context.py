"""What fills a context window, at a moment of a session."""

from collections import Counter

from msgspec import Struct

from ccprof import units
from ccprof.analysis.contents import Piece, contents
from ccprof.analysis.contents import PieceKind as PieceKind
from ccprof.analysis.window import up_to
from ccprof.model import AGENT_TOOLS, SHELL_TOOLS, Addition, Request, Thread, ToolCall
from ccprof.reports.base import limited
from ccprof.reports.curve import ContextCurve, context_curve
from ccprof.reports.history import History
from ccprof.reports.session import OpenSession, open_or_empty
from ccprof.reports.viewpoint import ThreadReport, Viewpoint, viewpoint
from ccprof.transcript.texts import Texts

_LONGEST_SUBJECT = 200
_SMALL_SHARE = 0.02


class ContextItem(Struct):
    kind: PieceKind
    subject: str | None  # a file, a command, a prompt's beginning or an attachment's type
    tokens: int  # estimated
    share: float
    turn: int | None  # None for what no line of the conversation holds
    tool: str | None


class KindTotal(Struct):
    kind: PieceKind
    tokens: int
    share: float
    items: int


class SmallKinds(Struct):
    """The last few of `kinds`, taken together."""

    kinds: int
    tokens: int
    share: float


class ContextReport(ThreadReport, kw_only=True):
    turn: int | None  # of the request that is broken down: the last one by that moment
    is_past: bool
    model: str | None
    context_tokens: int | None  # measured
    compacted_since: bool
    curve: ContextCurve | None
    kinds: list[KindTotal]  # this and the next: the largest first
    items: list[ContextItem]
    small_kinds: SmallKinds | None = None  # if several have under 2% each

    def main_table(self) -> str:
        return "items"


def context(
    history: History,
    session: str | None = None,
    *,
    at: int | str | None = None,
    agent: str | None = None,
    limit: int = 0,
) -> ContextReport:
    """The last request's context in items that add up to it: now, at the end of a turn, or at a time."""
    return context_in(history, open_or_empty(history, session), at=at, agent=agent, limit=limit)


def context_in(
    history: History,
    session: OpenSession,
    *,
    at: int | str | None = None,
    agent: str | None = None,
    limit: int = 0,
    with_curve: bool = True,
) -> ContextReport:
    """As `context`, of a session that is open already. The curve is the only part that walks the whole thread."""
    view = viewpoint(session, history.calendar, at, agent)
    request = view.window.last_request()
    report = ContextReport(
        **view.report_fields(),
        turn=view.turn,
        is_past=view.is_past,
        model=None,
        context_tokens=None,
        compacted_since=False,
        curve=None,
        kinds=[],
        items=[],
        notes=view.notes(),
    )
    if request is None:
        return report

    found = contents(view.thread, request)
    pieces = sorted(_merged(found.pieces, view.thread), key=lambda piece: -piece.tokens)
    with Texts(view.part.path) as texts:
        report.items = [_item(piece, view.thread, request.context, texts) for piece in limited(pieces, limit)]
    report.rows_left_out = len(pieces) - len(report.items)
    report.kinds = _kinds(pieces, request.context)
    report.small_kinds = _small_kinds(report.kinds, request.context)
    report.turn = view.thread.turn_of(request) or None
    report.model, report.context_tokens = request.model, request.context
    report.compacted_since = any(compaction.seq > request.seq for compaction in view.window.compactions)
    report.curve = _curve(history, view, request) if with_curve else None
    report.notes.append("The total is measured. Its parts are estimates, scaled to the growth between requests.")
    if found.left_unrecorded >= request.context / 50:
        left = units.tokens(found.left_unrecorded)
        report.notes.append(f"{left} tokens left the context with no record of which, so all items were scaled down.")
    return report


def _merged(pieces: list[Piece], thread: Thread) -> list[Piece]:
    """One piece for a turn's replies, one for its thinking, and one for each type of text that the client added."""
    merged: dict[object, Piece] = {}
    for piece in pieces:
        source = piece.source
        if isinstance(source, Request) or (isinstance(source, Addition) and piece.kind == "client_text"):
            name = "" if isinstance(source, Request) else source.subject or source.kind
            together = merged.setdefault((piece.kind, name, thread.turn_of(source)), Piece(piece.kind, 0, source))
            together.tokens += piece.tokens
        else:
            merged[id(piece)] = piece
    return list(merged.values())


def _kinds(pieces: list[Piece], total: int) -> list[KindTotal]:
    tokens: Counter[PieceKind] = Counter()
    for piece in pieces:
        tokens[piece.kind] += round(piece.tokens)
    counts = Counter(piece.kind for piece in pieces)
    return [KindTotal(kind, size, size / total, counts[kind]) for kind, size in tokens.most_common()]


def _small_kinds(kinds: list[KindTotal], total: int) -> SmallKinds | None:
    sizes = [kind.tokens for kind in kinds if kind.share < _SMALL_SHARE]
    return SmallKinds(len(sizes), sum(sizes), sum(sizes) / total) if len(sizes) > 1 else None


def _item(piece: Piece, thread: Thread, total: int, texts: Texts) -> ContextItem:
    source, tokens = piece.source, round(piece.tokens)
    turn = None if source is None else thread.turn_of(source) or None
    tool = source.name if isinstance(source, ToolCall) else None
    return ContextItem(piece.kind, _subject(piece, texts), tokens, tokens / total, turn, tool)


def _subject(piece: Piece, texts: Texts) -> str | None:
    source = piece.source
    if source is None or isinstance(source, Request):
        return None
    if piece.skill:
        return piece.skill
    is_command = isinstance(source, ToolCall) and source.name in SHELL_TOOLS and piece.kind == "tool_call"
    if source.files and not is_command:
        return ", ".join(dict.fromkeys(use.path for use in source.files))
    if isinstance(source, ToolCall):
        gist = (texts.gist(source) or "")[:_LONGEST_SUBJECT]
        if source.name in AGENT_TOOLS and gist:
            return f"{source.subject}: {gist}"
        return gist or source.subject or None
    if piece.kind in ("prompt", "image"):
        return " ".join((texts.said(source) or "")[:_LONGEST_SUBJECT].split()) or None
    return None if piece.kind == "summary" else source.subject or source.kind


def _curve(history: History, view: Viewpoint, request: Request) -> ContextCurve:
    thread, until = view.thread, view.window.until_seq
    if not view.is_past:
        return context_curve(history, view.session, view.part, thread)
    # The next automatic compaction shows best where the trigger was at that moment.
    later = (each.seq for each in thread.compactions if each.seq > until and each.trigger == "auto" and not each.idle)
    curve = context_curve(history, view.session, view.part, up_to(thread, next(later, int(until))))
    curve.points = curve.points[: sum(each.context > 0 and each.seq <= request.seq for each in thread.requests)]
    curve.drops = [drop for drop in curve.drops if drop.request <= len(curve.points)]
    curve.peak_tokens = max(point.context_tokens for point in curve.points)
    curve.set_left_tokens(request.context)
    return curve
