// The context over the whole session, with its trigger, floor and drops. It is also the waterfall's map.

import { GUTTER, Track } from "./track.js";
import { tokens } from "./units.js";

const TOP = 24;
const BOTTOM = 8;
const NEAR = 6;
const OTHER_DROPS = { rewind: "Rewind", cleared: "Results cleared", other: "Unexplained" };
const VISIBLE_FALL = 0.05; // of the peak

export class Curve extends Track {
  get range() {
    return [0, this.state.length];
  }

  #y(size) {
    return this.height - BOTTOM - (size / this.top) * (this.height - TOP - BOTTOM);
  }

  draw() {
    const { points, trigger, floor, triggerPredicted } = this.state.profile;
    if (!points.length) {
      this.text("No request of a known size yet", this.width / 2, this.height / 2, "dim", "center");
      return;
    }
    this.peak = points.reduce((most, [, size]) => Math.max(most, size), 1);
    const shownTrigger = trigger <= this.peak * 2 ? trigger : null; // one far above would flatten the curve
    this.top = Math.max(this.peak, shownTrigger ?? 0);
    this.#drawView();
    this.#drawArea(points);
    this.taken = [];
    if (shownTrigger) this.#drawLevel(shownTrigger, `trigger ${triggerPredicted ? "~" : ""}`, "warning", [5, 4]);
    if (floor && floor < this.top) this.#drawLevel(floor, "floor ", "dim", [2, 3]);
    for (const size of [this.top, 0]) this.#labelLevel(size, size ? "peak " : "", "dim");
    this.#drawDrops();
    this.#drawChosen(points);
  }

  #drawView() {
    const [from, to] = this.state.view.map((position) => this.x(position));
    if (to - from >= this.right - GUTTER - 1) return;
    this.box("dim", from, TOP - 4, to - from, this.height, 0.1);
    for (const edge of [from, to]) this.box("other", edge - 0.5, TOP - 4, 1, this.height);
    this.box("ink", from - 0.5, this.height - 3, Math.max(to - from + 1, 3), 3);
  }

  // Steps, since a size holds until the next request.
  #drawArea(points) {
    const { pen } = this;
    const line = new Path2D();
    let level = this.#y(points[0][1]);
    for (const [position, size] of points) {
      line.lineTo(this.x(position), level);
      line.lineTo(this.x(position), (level = this.#y(size)));
    }
    line.lineTo(this.right, level);
    const area = new Path2D(line);
    area.lineTo(this.right, this.#y(0));
    area.lineTo(this.x(points[0][0]), this.#y(0));
    Object.assign(pen, { fillStyle: this.colours.model, strokeStyle: this.colours.model, globalAlpha: 0.16 });
    pen.fill(area);
    Object.assign(pen, { globalAlpha: 1, lineWidth: 1.5, lineJoin: "round" });
    pen.stroke(line);
    this.box("line", GUTTER, this.#y(0), this.right - GUTTER, 1);
  }

  #drawLevel(size, name, colour, dashes) {
    const { pen } = this;
    const y = Math.round(this.#y(size)) + 0.5;
    Object.assign(pen, { strokeStyle: this.colours[colour], lineWidth: 1 });
    pen.setLineDash(dashes);
    pen.stroke(new Path2D(`M${GUTTER} ${y}H${this.right}`));
    pen.setLineDash([]);
    this.#labelLevel(size, name, colour);
  }

  #labelLevel(size, name, colour) {
    const y = this.#y(size);
    if (this.taken.some((other) => Math.abs(other - y) < 12)) return;
    this.taken.push(y);
    this.text(name + tokens(size), GUTTER - 8, y, colour, "right");
  }

  // The size that usage reports falls after an advisor call or a resume, but the curve does not.
  get #drops() {
    const isLarge = (drop) => drop.before_tokens - drop.after_tokens >= this.peak * VISIBLE_FALL;
    const isShown = (drop) => drop.kind === "compaction" || (drop.kind in OTHER_DROPS && (drop.kind !== "other" || isLarge(drop)));
    return this.state.profile.drops.filter(([, drop]) => isShown(drop));
  }

  #name(drop) {
    return OTHER_DROPS[drop.kind] ?? this.state.profile.names[drop.cause] ?? "Compaction";
  }

  // A label stands to the right of its mark or else to its left, in as many words as there is room for.
  #drawDrops() {
    const drops = this.#drops;
    let free = GUTTER;
    drops.forEach(([position, drop], index) => {
      const [x, next] = [this.x(position), index + 1 < drops.length ? this.x(drops[index + 1][0]) : this.width];
      const colour = drop.kind === "compaction" ? "warning" : "dim";
      this.box(colour, x - 0.5, 14, 1, Math.max(this.#y(drop.before_tokens ?? 0) - 14, 0), 0.5);
      this.text(drop.kind === "compaction" ? "▼" : "▽", x, 11, colour, "center");
      const sizes = `${this.#name(drop)} ${tokens(drop.before_tokens)} → ${tokens(drop.after_tokens)}`;
      const left = x - free;
      free = x + 8;
      for (const label of [sizes, this.#name(drop), drop.cause ?? drop.kind]) {
        const width = this.pen.measureText(label).width + 14;
        if (width <= left) this.text(label, x - 9, 11, colour, "right");
        else if (width <= next - x) free += this.text(label, x + 9, 11, colour) + 4;
        else continue;
        break;
      }
    });
  }

  #drawChosen(points) {
    const { chosen } = this.state;
    if (!chosen) return;
    const [from, to] = [this.x(chosen.start), this.x(chosen.end)];
    this.box("model", from, TOP - 4, Math.max(to - from, 2), this.#y(0) - TOP + 4, 0.24);
    const point = points.findLast(([, , turn]) => turn <= chosen.number);
    if (!point) return;
    const dot = new Path2D();
    dot.arc(to, this.#y(point[1]), 4, 0, 2 * Math.PI);
    Object.assign(this.pen, { fillStyle: this.colours.model, strokeStyle: this.colours.card, lineWidth: 1.5 });
    this.pen.fill(dot);
    this.pen.stroke(dot);
  }

  #dropAt(x) {
    return this.#drops.find(([position]) => Math.abs(this.x(position) - x) <= NEAR)?.[1];
  }

  tipAt(x) {
    const drop = this.#dropAt(x);
    if (drop) {
      const title = drop.cause ? `Compaction: ${this.#name(drop).toLowerCase()}` : this.#name(drop);
      const culprit = drop.culprit ? `\n${tokens(drop.culprit_tokens)} from ${drop.culprit}` : "";
      return `${title}\nTurn ${drop.turn}, ${tokens(drop.before_tokens)} → ${tokens(drop.after_tokens)}${culprit}`;
    }
    const point = this.state.profile.points.findLast(([position]) => position <= this.position(x));
    return point && `${tokens(point[1])} tokens\nTurn ${this.state.turnAt(this.position(x))?.number ?? "-"}`;
  }

  click(x) {
    const turn = this.#dropAt(x)?.turn || this.state.turnAt(this.position(x))?.number;
    if (turn) this.state.choose(turn);
  }

  drag(startX, x) {
    const ends = [Math.min(startX, x), Math.max(startX, x)].map((each) => this.position(each));
    this.state.setView(Math.max(ends[0], 0), Math.min(ends[1], this.state.length));
  }
}
