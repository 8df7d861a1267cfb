"""Remove the early part of a transcript."""

from ccprof.model import Transcript


def drop_before(transcript: Transcript, moment: float) -> bool:
    """Remove everything dated before `moment`. Returns whether anything is left."""
    if transcript.last_at is None or transcript.last_at < moment:
        return False
    for thread in transcript.threads:
        thread.requests = [request for request in thread.requests if request.at >= moment]
        kept = {request.seq for request in thread.requests}
        thread.calls = [call for call in thread.calls if call.request_seq in kept]
        thread.turns = [turn for turn in thread.turns if turn.at >= moment]
        thread.additions = [addition for addition in thread.additions if addition.at >= moment]
        thread.compactions = [compaction for compaction in thread.compactions if compaction.at >= moment]
        thread.marks = [mark for mark in thread.marks if mark.at >= moment]
        thread.hooks = [hook for hook in thread.hooks if hook.at >= moment]
    transcript.threads = [thread for thread in transcript.threads if thread.requests or not thread.embedded]
    if transcript.first_at is not None and transcript.first_at < moment:
        transcript.first_at = moment
        transcript.title = ""  # it was made from the part that is gone
    return True
