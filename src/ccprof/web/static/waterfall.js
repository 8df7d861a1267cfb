// The turns, the model, tools, hooks, waits and subagents in the stretch of time that is in view.

import { lanesOf } from "./lanes.js";
import { GUTTER, Track } from "./track.js";
import { elapsed, seconds } from "./units.js";

const AXIS = 18;
const ROW = 20;
const LANE_GAP = 5;
const TICK_WIDTH = 110;
const STEPS_S = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];

function inkOn(colour) {
  const [red, green, blue] = colour.match(/[\d.]+/g).map(Number);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 135 ? "#10151c" : "#ffffff";
}

export class Waterfall extends Track {
  constructor(canvas, state, openAgent) {
    super(canvas, state);
    state.on("profile", () => this.#layOut());
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("dblclick", ({ offsetX, offsetY }) => {
      const agent = this.#barAt(offsetX, offsetY)?.agent;
      if (agent) openAgent(agent);
    });
  }

  get range() {
    return this.state.view;
  }

  #layOut() {
    const turns = this.state.profile.turns.map(({ number, start, end }) => (
      { start, end, seconds: end - start, turn: number, label: `Turn ${number}`, short: `${number}`, colour: "raised" }
    ));
    this.lanes = [{ name: "Turns", rows: [turns.filter((turn) => turn.seconds > 0)] }, ...lanesOf(this.state.profile)];
    let top = AXIS + 2;
    for (const lane of this.lanes) {
      lane.top = top;
      top += lane.rows.length * ROW + LANE_GAP;
    }
    this.canvas.style.height = `${top}px`;
  }

  draw() {
    const { pen, state } = this;
    this.canvas.dataset.view = state.view.map((end) => end.toFixed(1)).join(" ");
    for (const lane of this.lanes) {
      this.text(lane.name, GUTTER - 8, lane.top + ROW / 2, "dim", "right");
      this.box("line", GUTTER, lane.top - 3, this.right - GUTTER, 1, 0.6);
    }
    pen.beginPath();
    pen.rect(GUTTER, 0, this.right - GUTTER, this.height);
    pen.clip();
    this.#drawAxis();
    if (state.chosen) {
      const [from, to] = this.#ends(state.chosen);
      this.box("chosen", from, AXIS, Math.max(to - from, 2), this.height);
    }
    for (const lane of this.lanes) {
      lane.rows.forEach((row, index) => this.#drawRow(row, lane.top + index * ROW + 1, ROW - 2));
    }
  }

  #drawAxis() {
    const [from, to] = this.range;
    const step = STEPS_S.find((each) => this.x(from + each) - GUTTER >= TICK_WIDTH) ?? STEPS_S.at(-1);
    for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
      const x = Math.round(this.x(tick * step));
      this.box("line", x, 3, 1, this.height, 0.7);
      if (x + TICK_WIDTH * 0.6 < this.right) this.text(elapsed(tick * step, step), x + 5, AXIS / 2 + 1);
    }
  }

  #ends(bar) {
    return [Math.max(this.x(bar.start), GUTTER), Math.min(this.x(bar.end), this.right)];
  }

  #drawRow(bars, top, height) {
    const [from, to] = this.range;
    for (const [index, bar] of bars.entries()) {
      if (bar.end < from || bar.start > to) continue;
      const [left, right] = this.#ends(bar);
      const width = right - left;
      const colour = bar.short && bar.turn === this.state.turn ? "ink" : bar.colour;
      if (bar.kind === "away") {
        this.text(`⫽ ${seconds(bar.seconds)} away`, left - 3, top + height / 2);
        continue;
      }
      // A bar thinner than a pixel is paler, so that a crowd of them shows its true density.
      this.box(colour, left, top, width > 3 ? width - 1 : Math.max(width, 1), height, Math.min(0.25 + width, 1));
      if (bar.inner) this.#drawRow(bar.inner, top + height - 4, 4);
      const next = Math.min(this.x(bars[index + 1]?.start ?? to), this.right);
      const middle = top + (bar.inner ? 7.5 : height / 2 + 0.5);
      if (height > 10 && next - left > 14) this.#drawLabel(bar, [left, right, next], middle, colour);
    }
  }

  // The fullest label that fits in the bar or, for a run, in the room before the next.
  #drawLabel(bar, [left, right, next], y, colour) {
    for (const label of [`${bar.label}  ${seconds(bar.seconds)}`, bar.label, bar.short ?? bar.label.split(" ")[0]]) {
      const width = this.pen.measureText(label).width + 8;
      if (width <= right - left) this.text(label, left + 4, y, inkOn(this.colours[colour]));
      else if (bar.isRun && width + 8 <= next - right) this.text(label, right + 3, y);
      else continue;
      return;
    }
  }

  #barAt(x, y) {
    const lane = this.lanes.findLast((each) => each.top <= y);
    const row = lane?.rows[Math.floor((y - lane.top) / ROW)] ?? [];
    const within = (slack) => row.findLast((bar) => this.x(bar.start) - slack <= x && x <= this.x(bar.end) + slack);
    return within(0) ?? within(3);
  }

  tipAt(x, y) {
    const bar = this.#barAt(x, y);
    if (!bar) return "";
    const place = bar.turn && !bar.short ? ` in turn ${bar.turn}` : "";
    return [bar.label, seconds(bar.seconds) + place, bar.detail].filter(Boolean).join("\n");
  }

  click(x, y) {
    const bar = this.#barAt(x, y);
    const turn = bar?.turn ?? this.state.turnAt(bar?.start ?? this.position(x))?.number;
    if (turn) this.state.choose(turn, "waterfall", { call: bar?.call });
  }

  drag(startX, x, previousX) {
    this.state.pan((previousX - x) / (this.right - GUTTER));
  }

  #wheel(event) {
    if (!this.width) return;
    event.preventDefault();
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.state.pan((event.deltaX * scale) / this.width);
    else this.state.zoom(Math.exp(event.deltaY * scale * 0.003), this.position(Math.max(event.offsetX, GUTTER)));
  }
}
