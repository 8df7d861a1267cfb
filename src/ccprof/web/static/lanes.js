// Sort a profile's bars into the waterfall's lanes, and overlapping ones into rows.

const MOST_ROWS = { Tools: 3, Hooks: 2, Subagents: 4 };
const COLOUR_OF = {
  waiting: "thinking", thinking: "thinking", writing: "model", interrupted: "other",
  retry: "retries", failed_request: "retries", compaction: "compaction",
  tool: "tools", tool_or_approval: "tools", subagent: "tools", hook: "hooks",
  approval: "user", answer: "user", away: "other",
};
const MODEL_PARTS = new Set(["waiting", "thinking", "writing", "interrupted", "retry", "failed_request", "compaction"]);

function toBar([start, end, seconds, kind, label, turn, call], names) {
  const isPart = MODEL_PARTS.has(kind) || kind === "away";
  const name = names[kind] ?? kind;
  const detail = kind === "away" ? "cut out" : isPart ? label : kind === "tool" ? "" : name;
  const colour = COLOUR_OF[kind] ?? "other";
  return { start, end, seconds, kind, turn, call, detail, colour, isRun: !isPart, label: isPart ? name : label };
}

// With no free row, a bar shares the one that is free soonest.
function packed(bars, most = 1) {
  const [rows, ends] = [[], []];
  for (const bar of bars) {
    let index = ends.findIndex((end) => end <= bar.start);
    if (index < 0) index = rows.length < most ? rows.length : ends.indexOf(Math.min(...ends));
    (rows[index] ??= []).push(bar);
    ends[index] = Math.max(ends[index] ?? 0, bar.end);
  }
  return rows;
}

export function lanesOf({ spans, runs, agents, names }) {
  const bars = (rows, wanted) => rows.filter((row) => wanted(row[3])).map((row) => toBar(row, names));
  const waits = bars(runs, (kind) => kind === "approval" || kind === "answer");
  const lanes = {
    Model: bars(spans, (kind) => MODEL_PARTS.has(kind)),
    Tools: bars(runs, (kind) => kind === "tool" || kind === "subagent"),
    Hooks: bars(runs, (kind) => kind === "hook"),
    You: [...waits, ...bars(spans, (kind) => kind === "away")].sort((one, other) => one.start - other.start),
    Subagents: agents.map(({ agent, agent_type, start, end, spans: own }) => ({
      start, end, agent, seconds: end - start, label: agent_type || "subagent", detail: "Double-click to open",
      colour: "faint", isRun: true, inner: bars(own, (kind) => kind in COLOUR_OF),
    })),
  };
  return Object.entries(lanes)
    .filter(([name, own]) => own.length || name === "Model" || name === "Tools")
    .map(([name, own]) => ({ name, rows: own.length ? packed(own, MOST_ROWS[name]) : [[]] }));
}
