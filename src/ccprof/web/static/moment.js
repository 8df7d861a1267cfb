// The file tree and the context's make-up, as they were at the chosen turn.

export class Moment {
  #opened = new Map(); // the folders that the reader opened or folded
  #shown = {};
  #loading = false;
  #outdated = false;

  constructor(panes, state, ask) {
    Object.assign(this, { panes, state, ask });
    state.on("turn", () => this.#load());
    state.on("profile", () => state.chosen && !state.following && this.#load());
    for (const pane of Object.values(panes)) {
      pane.addEventListener("click", ({ target }) => {
        const turn = target.closest("[data-turn]")?.dataset.turn;
        if (turn) state.choose(Number(turn));
        const folder = target.closest("summary")?.parentElement;
        if (folder) this.#opened.set(folder.dataset.folder, !folder.open);
      });
    }
  }

  // One request at a time, and always one for the latest choice, however fast the keys are pressed.
  async #load() {
    this.#outdated = true;
    if (this.#loading) return;
    this.#loading = true;
    while (this.#outdated) {
      this.#outdated = false;
      const isNow = this.state.turn === (this.state.last?.number ?? null);
      const parts = await this.ask("moment", isNow ? {} : { turn: this.state.turn });
      for (const name in parts) this.#show(name, parts[name]);
    }
    this.#loading = false;
  }

  #show(name, html) {
    if (this.#shown[name] === html) return;
    this.#shown[name] = html;
    const pane = this.panes[name];
    const { scrollTop } = pane;
    const hadFocus = pane.contains(document.activeElement);
    pane.innerHTML = html; // escaped by the server
    for (const folder of pane.querySelectorAll("[data-folder]")) {
      folder.open = this.#opened.get(folder.dataset.folder) ?? folder.open;
    }
    pane.scrollTop = scrollTop;
    if (hadFocus) pane.focus({ preventScroll: true });
  }
}
