// The session page: connect its parts, and keep asking whether the session has grown.

import { Conversation } from "./conversation.js";
import { Curve } from "./curve.js";
import { Moment } from "./moment.js";
import { State } from "./state.js";
import { Waterfall } from "./waterfall.js";

const POLL_MS = 250;
const LIVE_FOR_S = 300;
const byId = (id) => document.getElementById(id);
const { session, agent } = byId("main").dataset;
const state = new State();
let trouble = "";
let remembering = 0;

function showStatus() {
  const isLive = !trouble && Date.now() / 1000 - state.profile?.lastAt < LIVE_FOR_S;
  const text = trouble || (isLive ? "live" : "");
  if (byId("status").textContent !== text) byId("status").textContent = text;
  byId("status").classList.toggle("live", isLive);
}

// Null if there is nothing new, or no answer.
async function ask(part, parameters) {
  let answer = null;
  try {
    const response = await fetch(`api/${part}?${new URLSearchParams({ id: session, agent, ...parameters })}`);
    trouble = response.ok ? "" : await response.text();
    if (response.status === 200) answer = await response.json();
  } catch {
    trouble = "ccprof web has stopped";
  }
  return answer;
}

function withParameters(changes) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url;
}

async function poll() {
  if (!document.hidden || !state.profile) {
    const profile = await ask("profile", { revision: state.profile?.revision ?? "" });
    if (profile && state.profile) state.update(profile);
    else if (profile) state.start(profile, Number(new URL(location).searchParams.get("turn")));
    showStatus();
  }
  setTimeout(poll, POLL_MS);
}

// Not at once: browsers limit how often the address may change, and a held key would pass that.
function rememberTurn() {
  clearTimeout(remembering);
  const turn = state.following ? null : state.turn;
  remembering = setTimeout(() => history.replaceState(null, "", withParameters({ turn })), 150);
}

function showPosition() {
  byId("position").textContent = state.turn ? `Turn ${state.turn} of ${state.last.number}` : "";
  byId("latest").setAttribute("aria-current", state.following);
}

new Curve(byId("curve"), state);
new Waterfall(byId("waterfall"), state, (id) => location.assign(withParameters({ agent: id, turn: null })));
new Conversation(byId("conversation"), state, ask);
new Moment({ files: byId("files"), context: byId("context") }, state, ask);

state.on("profile", () => {
  byId("summary").innerHTML = state.profile.summary; // escaped by the server
  byId("room").textContent = state.profile.room;
  if (state.chosen) showPosition();
});
state.on("turn", (source) => {
  showPosition();
  if (source !== "growth") rememberTurn();
});

const actions = {
  previous: () => state.step(-1),
  next: () => state.step(1),
  latest: () => state.follow(),
  stale: () => byId("stale").setAttribute("aria-pressed", byId("stale").getAttribute("aria-pressed") !== "true"),
  "zoom-in": () => state.zoom(0.6),
  "zoom-out": () => state.zoom(1 / 0.6),
  "zoom-turn": () => state.fitTurn(),
  "zoom-all": () => state.setView(0, state.length),
};
for (const [id, act] of Object.entries(actions)) byId(id).addEventListener("click", () => state.profile && act());
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  const share = { a: -0.2, ArrowLeft: -0.2, d: 0.2, ArrowRight: 0.2 }[key];
  if (share && state.profile && !ctrlKey && !metaKey && !altKey) state.pan(share);
});
poll();
