// A canvas with a gutter for labels: sharp on any screen, in the theme's colours, redrawn at most once a frame.

import { hideTip, showTip } from "./tip.js";

export const GUTTER = 92;
const MARGIN = 16;
const SMALLEST_DRAG = 4;
const COLOURS = "card raised line ink dim link chosen model thinking tools hooks user compaction retries other faint warning";

function palette() {
  const probe = document.body.appendChild(document.createElement("i"));
  const entries = COLOURS.split(" ").map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  });
  probe.remove();
  return Object.fromEntries(entries);
}

// A subclass has `range`, `draw()`, `tipAt(x, y)`, `click(x, y)` and `drag(startX, x, previousX)`.
export class Track {
  #waiting = false;

  constructor(canvas, state) {
    Object.assign(this, { canvas, state, pen: canvas.getContext("2d"), colours: palette() });
    this.font = getComputedStyle(canvas).fontFamily;
    const recolour = () => {
      this.colours = palette();
      this.redraw();
    };
    addEventListener("themechange", recolour);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour);
    new ResizeObserver(() => this.redraw()).observe(canvas);
    for (const name of ["profile", "turn", "view"]) state.on(name, () => this.redraw());
    this.#watchPointer();
  }

  get right() {
    return this.width - MARGIN;
  }

  x(position) {
    const [from, to] = this.range;
    return GUTTER + ((position - from) / (to - from)) * (this.right - GUTTER);
  }

  position(x) {
    const [from, to] = this.range;
    return from + ((x - GUTTER) / (this.right - GUTTER)) * (to - from);
  }

  box(colour, x, y, width, height, alpha = 1) {
    this.pen.globalAlpha = alpha;
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  // Returns its width.
  text(words, x, y, colour = "dim", align = "left", weight = 400) {
    Object.assign(this.pen, { font: `${weight} 11px ${this.font}`, textAlign: align, textBaseline: "middle" });
    this.pen.fillStyle = this.colours[colour] ?? colour;
    this.pen.fillText(words, x, y);
    return this.pen.measureText(words).width;
  }

  redraw() {
    if (this.#waiting || !this.state.profile) return;
    this.#waiting = true;
    requestAnimationFrame(() => {
      this.#waiting = false;
      [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
      this.canvas.width = this.width * devicePixelRatio;
      this.canvas.height = this.height * devicePixelRatio;
      this.pen.scale(devicePixelRatio, devicePixelRatio);
      this.draw();
    });
  }

  #watchPointer() {
    let press = null;
    this.canvas.addEventListener("pointerdown", (event) => {
      if (event.button || !this.width) return;
      press = { start: event.offsetX, previous: event.offsetX, dragged: false };
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", ({ offsetX, offsetY, clientX, clientY }) => {
      if (press && (press.dragged ||= Math.abs(offsetX - press.start) >= SMALLEST_DRAG)) {
        hideTip();
        this.drag(press.start, offsetX, press.previous);
        press.previous = offsetX;
      } else if (this.width) {
        showTip(offsetX >= GUTTER && this.tipAt(offsetX, offsetY), clientX, clientY);
      }
    });
    this.canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
      if (press && !press.dragged && offsetX >= GUTTER) this.click(offsetX, offsetY);
      press = null;
    });
    this.canvas.addEventListener("pointercancel", () => (press = null));
    this.canvas.addEventListener("pointerleave", hideTip);
    this.canvas.addEventListener("dblclick", () => this.state.fitTurn());
  }
}
