// Numbers and terminal text, as people read them.

const BINARY = ["B", "KiB", "MiB", "GiB", "TiB"];
const UNITS = { MB: 1e6, GB: 1e9, ...Object.fromEntries(BINARY.map((name, at) => [name, 1024 ** at])) };

export const bytesOf = (limit) => parseFloat(limit) * UNITS[limit.replace(/[\d.\s]/g, "")];

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), BINARY.length - 1);
  const amount = bytes / 1024 ** power;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${BINARY[power]}`;
}

export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

export const moment = (at) =>
  new Date(at * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

export function ago(at) {
  const minutes = Math.floor((Date.now() / 1000 - at) / 60);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
}

/** Drop colour codes, and keep the last state of a line that was redrawn. */
export const terminal = (text) =>
  text
    .replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "")
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");
