// Every turn has a section, whose words are fetched when it comes near the window.

import { counted, seconds } from "./units.js";

const AT_END = 24; // pixels
const TURNS_A_FETCH = 12;

function describe(turn) {
  const facts = [turn.at.slice(0, 16).replace("T", " ")];
  if (turn.end > turn.start) facts.push(seconds(turn.end - turn.start));
  if (turn.first_reply_s !== null) facts.push(`first reply ${seconds(turn.first_reply_s)}`);
  if (turn.requests) facts.push(counted(turn.requests, "request"));
  if (turn.rewound) facts.push("undone by a rewind");
  if (turn.inherited) facts.push("copied from the session that this forks");
  return facts.join(" · ");
}

// Messages that did not change keep their elements, and with them selected text and what was unfolded.
function merge(body, html) {
  const template = document.createElement("template");
  template.innerHTML = html; // escaped by the server
  const old = new Map([...body.children].map((message) => [message.dataset.id, message]));
  let previous = null;
  for (const fresh of [...template.content.children]) {
    const kept = old.get(fresh.dataset.id);
    if (kept?.textContent === fresh.textContent) {
      old.delete(fresh.dataset.id);
      previous = kept;
      continue;
    }
    if (previous) previous.after(fresh);
    else body.prepend(fresh);
    previous = fresh;
  }
  for (const gone of old.values()) gone.remove();
}

export class Conversation {
  #sections = new Map();
  #near = new Set();
  #current = new Set(); // the turns whose words are as the profile has them
  #loading = false;
  #pinned = false; // to the end, as it grows

  constructor(pane, state, ask) {
    Object.assign(this, { pane, state, ask });
    this.observer = new IntersectionObserver((entries) => this.#approach(entries), { root: pane, rootMargin: "600px" });
    state.on("profile", () => this.#update());
    state.on("turn", (source) => this.#mark(source));
    pane.addEventListener("scroll", () => {
      this.#pinned = pane.scrollHeight - pane.scrollTop - pane.clientHeight <= AT_END;
    });
    pane.addEventListener("click", ({ target }) => {
      const section = target.closest(".turn");
      if (section && getSelection().isCollapsed) state.choose(Number(section.dataset.number), "conversation");
    });
  }

  #update() {
    const { turns } = this.state.profile;
    this.pane.querySelector(":scope > .empty")?.remove();
    this.#keepingPlace(() => {
      const numbers = new Set(turns.map((turn) => turn.number));
      for (const [number, section] of this.#sections) {
        if (numbers.has(number)) continue;
        section.remove();
        this.#sections.delete(number);
        this.#near.delete(number);
      }
      for (const turn of turns) {
        const section = this.#sections.get(turn.number) ?? this.#add(turn.number);
        const [facts, text] = [section.firstChild.lastChild, describe(turn)];
        if (facts.data !== text) facts.data = text;
        section.classList.toggle("aside", turn.rewound || turn.inherited);
      }
    });
    if (!turns.length) {
      this.pane.append(Object.assign(document.createElement("p"), { className: "empty", textContent: "No turns yet." }));
    }
    this.#current.clear();
    this.#load();
  }

  #add(number) {
    const [section, button, name, body] = ["section", "button", "b", "div"].map((tag) => document.createElement(tag));
    name.textContent = `Turn ${number}`;
    button.tabIndex = -1;
    button.append(name, "");
    section.className = "turn";
    section.dataset.number = number;
    section.append(button, body);
    this.pane.append(section);
    this.#sections.set(number, section);
    this.observer.observe(section);
    return section;
  }

  #mark(source) {
    this.pane.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const section = this.#sections.get(this.state.turn);
    section?.setAttribute("aria-current", "true");
    if (!section || source === "conversation" || source === "growth") return;
    this.#pinned = this.state.following;
    this.wanted = section;
    this.pane.scrollTop = this.#pinned ? this.pane.scrollHeight : this.#topOf(section);
    this.wantedAt = this.pane.scrollTop;
  }

  // Of a turn or, once its words are here, of the call that was clicked in the waterfall.
  #topOf(section) {
    const { call } = this.state;
    const picked = call && [...section.querySelectorAll(".call")].find((each) => each.dataset.id.endsWith(`.${call}`));
    this.pane.querySelector(".picked")?.classList.remove("picked");
    if (!picked) return section.offsetTop;
    picked.classList.add("picked");
    return Math.max(picked.offsetTop - this.pane.clientHeight / 2, section.offsetTop);
  }

  #approach(entries) {
    for (const { target, isIntersecting } of entries) {
      this.#near[isIntersecting ? "add" : "delete"](Number(target.dataset.number));
    }
    this.#load();
  }

  async #load() {
    const missing = [...this.#near].filter((number) => !this.#current.has(number));
    if (this.#loading || !missing.length) return;
    const from = Math.min(...missing);
    const batch = missing.filter((number) => number < from + TURNS_A_FETCH);
    for (const number of batch) this.#current.add(number);
    this.#loading = true;
    const turns = await this.ask("conversation", { from, to: Math.max(...batch) });
    this.#loading = false;
    if (!turns) return;
    this.#keepingPlace(() => {
      for (const section of batch.map((number) => this.#sections.get(number)).filter(Boolean)) {
        merge(section.lastChild, turns[section.dataset.number] ?? "");
        section.classList.add("loaded");
      }
    });
    this.#load();
  }

  // Until the reader scrolls, the place is the turn that was jumped to; after that, the first one in view.
  #keepingPlace(change) {
    const { pane } = this;
    const hasScrolled = pane.scrollTop !== this.wantedAt;
    const inView = [...this.#sections.values()].filter(
      (each) => each.offsetTop + each.offsetHeight > pane.scrollTop && each.offsetTop < pane.scrollTop + pane.clientHeight,
    );
    const anchor = inView.find((each) => each.classList.contains("loaded")) ?? inView[0];
    const distance = anchor ? anchor.offsetTop - pane.scrollTop : 0;
    change();
    if (hasScrolled) this.wanted = null;
    if (this.#pinned && this.state.following) pane.scrollTop = pane.scrollHeight;
    else if (this.wanted) pane.scrollTop = this.#topOf(this.wanted);
    else if (anchor) pane.scrollTop = anchor.offsetTop - distance;
    this.wantedAt = pane.scrollTop;
  }
}
