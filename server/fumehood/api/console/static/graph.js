// The state graph, with the states that a session holds lit.

import { get } from "./api.js";
import { fill, h, serverMarkup } from "./dom.js";

const SMALLEST_SCALE = 0.7;

export async function stateGraph(signal) {
  const { markup } = await get("console/graph", signal);
  if (!markup) return { element: null, light() {} };
  const [svg] = serverMarkup(markup);
  svg.style.minWidth = `${svg.getAttribute("width") * SMALLEST_SCALE}px`;
  const states = [...svg.querySelectorAll("[data-state]")];
  const [count, reached] = [h("span.muted"), h("div.actions.padded.reached")];
  const element = h(
    "details.panel",
    { open: true },
    h("summary", h("h2", "State graph"), count),
    reached,
    h("div.graph", { tabindex: 0, role: "group", "aria-label": "Scrollable graph" }, svg),
  );
  function light(held) {
    for (const state of states) state.classList.toggle("held", held.includes(state.dataset.state));
    fill(count, `${held.length} of ${states.length} reached`);
    fill(reached, held.map((name) => h("code.chip.produces", name)));
    svg.setAttribute("aria-label", `State graph. Reached: ${held.join(", ") || "none"}.`);
  }
  return { element, light };
}
