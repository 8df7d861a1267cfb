// The turns, the model, tools, hooks, waits and subagents in the stretch of time that is in view.

import { lanesOf } from "./lanes.js";
import { GUTTER, Track } from "./track.js";
import { clock, seconds } from "./units.js";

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
      this.text(clock(tick * step, step), x + 5, AXIS / 2 + 1);
    }
  }

  #ends(bar) {
    return [Math.max(this.x(bar.start), GUTTER), Math.min(this.x(bar.end), this.right)];
  }

  #drawRow(bars, top, height) {
    const [from, to] = this.range;
    for (const bar of bars) {
      if (bar.end < from || bar.start > to) continue;
      const [left, right] = this.#ends(bar);
      const width = right - left;
      const colour = bar.short && bar.turn === this.state.turn ? "model" : bar.colour;
      if (bar.kind === "away") {
        this.text(`⫽ ${seconds(bar.seconds)} away`, left - 3, top + height / 2);
        continue;
      }
      // A bar thinner than a pixel is paler, so that a crowd of them shows its true density.
      this.box(colour, left, top, width > 3 ? width - 1 : Math.max(width, 1), height, Math.min(0.25 + width, 1));
      if (bar.inner) this.#drawRow(bar.inner, top + height - 4, 4);
      if (height > 10 && width > 14) this.#drawLabel(bar, left, width, top + (bar.inner ? 7.5 : height / 2 + 0.5), colour);
    }
  }

  #drawLabel(bar, left, width, y, colour) {
    const fits = (text) => text && this.pen.measureText(text).width <= width - 8;
    const label = [`${bar.label}  ${seconds(bar.seconds)}`, bar.label, bar.short ?? bar.label.split(" ")[0]].find(fits);
    if (label) this.text(label, left + 4, y, inkOn(this.colours[colour]));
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
    const turn = this.#barAt(x, y)?.turn ?? this.state.turnAt(this.position(x))?.number;
    if (turn) this.state.choose(turn, "waterfall");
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
