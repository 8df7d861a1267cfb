// The one tooltip. It takes text only.

const tip = document.getElementById("tip");
const GAP = 14;

export function showTip(text, x, y) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = tip.style.top = "0";
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${Math.max(x + GAP + width > innerWidth ? x - GAP - width : x + GAP, 0)}px`;
  tip.style.top = `${Math.max(y + GAP + height > innerHeight ? y - GAP - height : y + GAP, 0)}px`;
}

export function hideTip() {
  tip.hidden = true;
}
