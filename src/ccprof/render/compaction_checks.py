"""The answers to `compactions --window`, `--rule cache-write` and `--archive`, as text."""

from ccprof import units
from ccprof.render.blocks import Block, Column, Heading, Headline, Paragraph, Table, left_out
from ccprof.reports.compactions import CompactionsReport
from ccprof.reports.replay import Replay
from ccprof.reports.witnesses import Check, Pairing

_VERDICTS = ("compaction", "advisor", "resume", "undecided")


def draw_replay(replay: Replay) -> list[Block]:
    if not replay.sessions:
        return [Headline("No requests match.")]
    today, then, window = replay.today, replay.estimated, units.tokens(replay.window_tokens)
    change = replay.extra_cost_usd
    cost = (
        "the same cost" if abs(change) < 0.005 else f"{units.dollars(abs(change))} {'more' if change > 0 else 'less'}"
    )
    rows = [
        [label, units.number(outcome.compactions), units.dollars(outcome.cost_usd), units.seconds(outcome.waiting_s)]
        for label, outcome in (("as it was", today), (f"with {window} (estimate)", then))
    ]
    columns = [Column(units.counted(replay.sessions, "session"), "left"), *map(Column, ("compactions", "cost", "wait"))]
    blocks: list[Block] = [
        Headline(
            f"Estimate: a window of {window} would have meant {units.counted(then.compactions, 'compaction')} of a"
            f" full context against {today.compactions:,}, at {cost}."
        ),
        Table(columns, rows),
    ]
    if replay.capped_models:
        models = ", ".join(dict.fromkeys(map(units.model_name, replay.capped_models)))
        blocks.append(Paragraph(f"These models keep their own, smaller window: {models}.", "dim"))
    return blocks


def draw_verdicts(report: CompactionsReport) -> list[Block]:
    counts = {(row.marker_kind, row.verdict): row.drops for row in report.verdicts}
    if not counts:
        return [Headline("No drops in context match.")]
    marked = units.counted(report.compactions, "marked compaction")
    kinds = dict.fromkeys(kind for kind, _ in counts)
    blocks: list[Block] = [
        Headline(
            f"The cache-write rule finds {units.number(report.rule_found)} of {marked},"
            f" and calls {units.counted(report.rule_invented or 0, 'other drop')} a compaction."
        ),
        Table(
            [Column("markers say \\ rule says", "left"), *map(Column, _VERDICTS)],
            [[kind, *(units.number(counts.get((kind, verdict), 0)) for verdict in _VERDICTS)] for kind in kinds],
        ),
    ]
    rows = [
        [
            units.turn_name(row.session, row.turn),
            f"{row.at:%m-%d}",
            row.marker_kind,
            row.kind,
            *map(units.tokens, (row.before_tokens, row.after_tokens, row.next_cache_write_tokens)),
        ]
        for row in report.drops
        if row.kind != row.marker_kind
    ]
    if not rows:
        return blocks
    columns = [Column(title, "left") for title in ("turn", "day", "markers", "rule")]
    table = Table([*columns, *map(Column, ("from", "to", "cache write"))], rows)
    return [*blocks, Heading("Where they disagree"), table, *left_out(report, "drop")]


def draw_archive(check: Check) -> list[Block]:
    blocks: list[Block] = [
        Headline(
            f"{len(check.matched):,} of {units.counted(check.records, 'saved file')} matched a compaction, and"
            f" {units.counted(len(check.without_record), 'compaction')} had no file."
        ),
        Paragraph(
            f"Within {check.tolerance_s // 60} minutes. A name without a zone is read as {check.timezone}; --timezone"
            " changes that.",
            "dim",
            tight=True,
        ),
    ]
    columns = [Column(title, "left") for title in ("turn", "compacted", "saved")] + [Column("file", "left", "start")]
    for title, pairings in (
        ("Matched", check.matched),
        ("Files with no compaction", check.without_compaction),
        ("Compactions with no file", check.without_record),
    ):
        if pairings:
            blocks += [Heading(title), Table(columns, [_pairing_cells(pairing) for pairing in pairings])]
    if check.undated_files:
        count = units.counted(len(check.undated_files), "file")
        blocks.append(Paragraph(f"Left out {count} with no time in the name, such as {check.undated_files[0]}.", "dim"))
    return blocks


def _pairing_cells(pairing: Pairing) -> list[str]:
    return [
        units.turn_name(pairing.session, pairing.turn) if pairing.session else units.UNKNOWN,
        units.minute(pairing.compacted_at),
        units.minute(pairing.saved_at),
        pairing.file or units.UNKNOWN,
    ]
