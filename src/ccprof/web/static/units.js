// Numbers as people read them, as in units.py.

export function seconds(value) {
  if (value < 0.995) return value ? `${value.toFixed(2)} s` : "0 s";
  if (value < 99.95) return `${value.toFixed(1)} s`;
  return value < 5997 ? `${(value / 60).toFixed(1)} min` : `${(value / 3600).toFixed(1)} h`;
}

export function tokens(value) {
  if (value === null) return "-";
  for (const [unit, suffix] of [[1e6, "M"], [1e3, "k"]]) {
    const scaled = value / unit;
    if (scaled >= 0.9995) return scaled.toFixed(scaled < 99.95 ? 1 : 0) + suffix;
  }
  return value.toFixed(0);
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// A position on the time axis, as precise as the distance between ticks. It must not look like a time of day.
export function elapsed(value, step) {
  const decimals = step < 0.1 ? 2 : step < 1 ? 1 : 0;
  const rounded = Number(value.toFixed(decimals));
  const amounts = { h: Math.floor(rounded / 3600), m: Math.floor(rounded / 60) % 60, s: Number((rounded % 60).toFixed(2)) };
  return Object.entries(amounts).filter(([, amount]) => amount).map(([unit, amount]) => amount + unit).join(" ") || "0";
}
