"""What pages call the reports' fixed keys."""

BUCKETS = {
    "model": "Model",
    "tools": "Tools",
    "hooks": "Hooks",
    "user": "Waiting for you",
    "compaction": "Compaction",
    "retries": "Retries",
    "other": "Unrecorded",
}
FINDINGS = {
    "spike": "One large step",
    "compaction": "Compaction",
    "cache_rewrite": "Cache written again",
    "polling": "Polling",
    "large_result": "Large tool result",
    "agent_report": "Long subagent report",
    "reread": "File read again",
    "prefix": "Heavy prefix",
}
CAUSES = {
    "gradual": "Gradual growth",
    "spike": "One large step",
    "advisor": "Advisor call",
    "manual": "By hand",
    "idle": "While idle",
}
UNKNOWN_CAUSE = "Unknown"
METRICS = {
    "first-reply": "First reply",
    "turn": "Whole turn",
    "cost": "Cost per turn",
    "context": "Context at start",
}
SIDES = {"search": "Find a change", "cutoff": "Date", "version": "Versions", "model": "Models", "project": "Projects"}
