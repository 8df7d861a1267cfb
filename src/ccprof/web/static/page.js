// What every page does: tips, keys, the theme, rows that act as links, and panels that load later.

import { hideTip, showTip } from "./tip.js";

// Charts carry plain SVG titles, for the one-file report. Here they get a tip that needs no wait.
function enliven(root) {
  for (const title of root.querySelectorAll("svg title")) {
    title.parentElement.dataset.tip = title.textContent;
    title.parentElement.setAttribute("aria-label", title.textContent);
    title.remove();
  }
  // A chart is one stop for Tab; the arrows move within it.
  for (const chart of root.querySelectorAll(".chart")) {
    chart.querySelectorAll("a").forEach((link, index) => link.setAttribute("tabindex", index ? -1 : 0));
  }
}

async function loadPanels() {
  for (const panel of document.querySelectorAll("[data-panel]")) {
    const response = await fetch(panel.dataset.panel).catch(() => null);
    const text = response ? await response.text() : "ccprof web has stopped.";
    if (response?.ok) panel.innerHTML = text;
    else panel.textContent = text;
    panel.removeAttribute("aria-busy");
    enliven(panel);
  }
}

function moveFocus(links, step) {
  const all = [...links];
  all[Math.min(Math.max(all.indexOf(document.activeElement) + step, 0), all.length - 1)]?.focus();
}

function onKey(event) {
  if (event.key === "Escape") hideTip();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
  const chart = event.target.closest(".chart");
  if (control) {
    control.click();
  } else if (chart && (event.key === "ArrowLeft" || event.key === "ArrowRight")) {
    moveFocus(chart.querySelectorAll("a"), event.key === "ArrowLeft" ? -1 : 1);
  } else if (event.key === "j" || event.key === "k") {
    moveFocus(document.querySelectorAll("tbody a[href]"), event.key === "k" ? -1 : 1);
  } else if (event.key === "/") {
    (document.querySelector("[type=search]") ?? document.querySelector(".filters input"))?.focus();
  } else {
    return;
  }
  event.preventDefault();
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
  dispatchEvent(new Event("themechange"));
}

addEventListener("keydown", onKey);
addEventListener("pointermove", ({ target, clientX, clientY }) => {
  if (target.tagName !== "CANVAS") showTip(target.closest?.("[data-tip]")?.dataset.tip, clientX, clientY);
});
document.addEventListener("focusin", ({ target }) => {
  if (!target.matches(":focus-visible")) return;
  const box = target.getBoundingClientRect();
  showTip(target.dataset.tip, box.right, box.top);
});
addEventListener("click", ({ target }) => {
  if (!target.closest("a") && getSelection().isCollapsed) target.closest("tbody tr")?.querySelector("a[href]")?.click();
});
addEventListener("change", ({ target }) => target.matches("select") && target.form.requestSubmit());
addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
document.getElementById("theme").addEventListener("click", switchTheme);
enliven(document);
loadPanels();
