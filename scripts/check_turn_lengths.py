"""Compare ccprof's turn lengths with the client's own `turn_duration`: python scripts/check_turn_lengths.py FOLDER"""

import sys

from ccprof.analysis.distribution import summarise
from ccprof.analysis.timing.turns import timed_turns
from ccprof.reports.history import History, Query

# The parts that can hold a wait for permission, which the client's figure leaves out.
MAY_BE_WAITING = ("approval", "answer", "before_tool", "tool_or_approval", "subagent", "away")
TOLERANCE_S = 1


def main(folder: str) -> None:
    excesses, explained = [], 0
    with History(Query(dirs=(folder,))) as history:
        threads = filter(None, (history.transcript(source).main for source in history.sources))
        for timed in (timed for thread in threads for timed in timed_turns(thread)):
            turn = timed.turn
            if turn.client_s is not None and turn.kind != "automatic":
                excesses.append(turn.ended_at - turn.at - turn.client_s)
                waiting = sum(span.end - span.start for span in timed.spans if span.part in MAY_BE_WAITING)
                explained += TOLERANCE_S < excesses[-1] <= waiting + TOLERANCE_S
    print(f"turns: {len(excesses)}, median difference: {summarise(map(abs, excesses)).p50 or 0:.2f} s")
    print(f"within {TOLERANCE_S} s: {sum(abs(excess) <= TOLERANCE_S for excess in excesses)}")
    print(f"longer: {sum(excess > TOLERANCE_S for excess in excesses)}, of which waits can explain {explained}")
    print(f"shorter: {sum(excess < -TOLERANCE_S for excess in excesses)}")


if __name__ == "__main__":
    main(sys.argv[1])
