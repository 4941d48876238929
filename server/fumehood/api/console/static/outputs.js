// A result's parts. A sandbox chose every value here, and even its type.

import { h } from "./dom.js";
import { terminal } from "./format.js";
import { scheme } from "./theme.js";

const TALLEST_FRAME = 640;
const VARIABLES = {
  rolled_back: "The variables are as they were before this cell.",
  lost: "The variables were lost.",
};

addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll("iframe")].find((each) => each.contentWindow === source);
  if (frame && Number.isFinite(data)) frame.style.height = `${Math.min(data, TALLEST_FRAME)}px`;
});

function framed(markup, svg) {
  const frame = h("iframe", { sandbox: "allow-scripts", title: `${svg ? "SVG" : "HTML"} output`, src: "console/frame" });
  frame.addEventListener("load", () => frame.contentWindow.postMessage({ markup, svg, scheme: scheme() }, "*"), { once: true });
  return frame;
}

const text = (value, kind = "plain") => value && h(`pre.${kind}`, terminal(value));

function rich(bundle) {
  const form = (type) => (typeof bundle[type] === "string" ? bundle[type] : null);
  for (const type of ["image/png", "image/jpeg"]) {
    if (form(type)) return h("img", { src: `data:${type};base64,${form(type)}`, alt: "A picture that the cell made" });
  }
  if (form("image/svg+xml")) return framed(form("image/svg+xml"), true);
  if (form("text/html")) return framed(form("text/html"), false);
  return text(form("text/markdown") ?? form("text/latex") ?? form("text/plain") ?? JSON.stringify(bundle, null, 2));
}

export function resultParts({ stdout, stderr, value, data, outputs, error, ...result }) {
  const shownRichly = outputs.some((bundle) => bundle["text/plain"] === value);
  const calls = result.tool_calls.map(({ name, count }) => (count > 1 ? `${name} ×${count}` : name));
  const notes = [
    calls.length > 0 && `Called ${calls.join(", ")}.`,
    result.changed_files.length > 0 && `Changed ${result.changed_files.join(", ")}.`,
    result.truncated && "The output was cut.",
    VARIABLES[result.variables],
    ...result.notices,
  ].filter(Boolean);
  return [
    text(stdout),
    text(stderr, "stderr"),
    outputs.map(rich),
    !shownRichly && text(value ?? (data === null ? "" : JSON.stringify(data, null, 2))),
    error && text(failure(error), "failure"),
    notes.length > 0 && h("p.notes.muted", notes.join(" ")),
  ];
}

function failure({ name, message, traceback }) {
  return traceback.includes(name) && traceback.includes(message) ? traceback : `${traceback}\n${name}: ${message}`.trim();
}
