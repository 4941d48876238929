// Light or dark: the system's choice, until the user makes another.

import { button } from "./feedback.js";

const KEY = "fumehood.theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(KEY) ?? "";

const system = matchMedia("(prefers-color-scheme: dark)");
const systemScheme = () => (system.matches ? "dark" : "light");
export const scheme = () => root.dataset.theme || systemScheme();

function tellFrames() {
  for (const frame of document.querySelectorAll("iframe")) frame.contentWindow.postMessage({ scheme: scheme() }, "*");
}
system.addEventListener("change", tellFrames);

export function themeButton() {
  const toggle = button("Theme", () => {
    const next = scheme() === "dark" ? "light" : "dark";
    root.dataset.theme = next === systemScheme() ? "" : next;
    localStorage.setItem(KEY, root.dataset.theme);
    tellFrames();
  }, "quiet");
  toggle.title = "Switch between light and dark";
  return toggle;
}
