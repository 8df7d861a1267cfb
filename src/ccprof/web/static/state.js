// What all parts of the session page share: the profile, the chosen turn and the stretch of time in view.

const NARROWEST_S = 0.2;
const TURNS_AT_FIRST = 6;

export class State extends EventTarget {
  profile = null;
  turn = null;
  call = ""; // the tool call in that turn that was clicked
  following = false; // the latest turn stays chosen as the session grows
  view = [0, 1];

  on(name, listener) {
    this.addEventListener(name, (event) => listener(event.detail));
  }

  #tell(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  get length() {
    return Math.max(this.profile.length, 1);
  }

  get chosen() {
    return this.profile.turns.find((turn) => turn.number === this.turn);
  }

  get last() {
    return this.profile.turns.at(-1);
  }

  start(profile, turn) {
    this.profile = profile;
    this.turn = turn;
    this.#tell("profile");
    if (this.chosen) {
      this.choose(turn);
      this.fitTurn();
    } else {
      this.follow();
      this.setView(profile.turns.at(-TURNS_AT_FIRST)?.start ?? 0, this.length);
    }
  }

  update(profile) {
    const [[from, to], before] = [this.view, this.length];
    this.profile = profile;
    this.#tell("profile");
    if (this.following || !this.chosen) this.follow("growth");
    const growth = this.following && to >= before ? this.length - before : 0;
    this.setView(from && from + growth, to + growth);
  }

  // `source` says who chose, so that the part that was clicked can stay where it is.
  choose(turn, source = "", { following = false, call = "" } = {}) {
    Object.assign(this, { turn, following, call });
    this.#tell("turn", source);
    if (this.chosen && source !== "waterfall" && source !== "growth") this.#reveal(this.chosen);
  }

  follow(source = "") {
    this.choose(this.last?.number ?? null, source, { following: true });
  }

  step(by) {
    const next = this.profile.turns[this.profile.turns.indexOf(this.chosen) + by];
    if (next) this.choose(next.number);
  }

  turnAt(position) {
    const started = this.profile.turns.filter((turn) => turn.start <= position && turn.end > turn.start);
    return started.at(-1) ?? this.profile.turns[0];
  }

  setView(from, to) {
    const width = Math.min(Math.max(to - from, NARROWEST_S), this.length);
    const start = Math.min(Math.max(from, 0), this.length - width);
    this.view = [start, width === this.length - start ? this.length : start + width];
    this.#tell("view");
  }

  zoom(factor, around) {
    const [from, to] = this.view;
    if (factor < 1 && to - from <= NARROWEST_S * 1.01) return;
    const middle = this.chosen ? (this.chosen.start + this.chosen.end) / 2 : -1;
    around ??= from <= middle && middle <= to ? middle : (from + to) / 2;
    this.setView(around - (around - from) * factor, around + (to - around) * factor);
  }

  pan(share) {
    const [from, to] = this.view;
    this.setView(from + (to - from) * share, to + (to - from) * share);
  }

  fitTurn() {
    if (!this.chosen) return;
    const { start, end } = this.chosen;
    const margin = Math.max((end - start) * 0.08, 1);
    this.setView(start - margin, end + margin);
  }

  #reveal({ start, end }) {
    const [from, to] = this.view;
    if (start >= from && end <= to) return;
    const half = Math.max(to - from, (end - start) * 1.16) / 2;
    this.setView((start + end) / 2 - half, (start + end) / 2 + half);
  }
}
