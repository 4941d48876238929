// The pack's tools and function skills.

import { get } from "./api.js";
import { fill, h, heading } from "./dom.js";

function card(tool) {
  const [summary, ...rest] = tool.description.split("\n\n");
  const parameters = Object.entries(tool.parameters_schema?.properties ?? {});
  const signature = tool.name + (tool.signature ?? `(${parameters.map(([name]) => name).join(", ")})`);
  const chips = ["requires", "produces", "invalidates", "permissions"].flatMap((kind) =>
    (tool[kind] ?? []).map((name) => h(`span.chip.${kind}`, `${kind === "permissions" ? "permission" : kind} `, h("code", name))),
  );
  const described = parameters.filter(([, schema]) => schema.description);
  return h(
    "details.panel.tool",
    h("summary", h("h3.mono", tool.name), h("span.muted", summary)),
    h("pre.source", signature),
    h(
      "div.stack.padded",
      rest.map((paragraph) => h("p.lines", paragraph)),
      described.length > 0 && h("dl", described.map(([name, schema]) => [h("dt.mono", name), h("dd", schema.description)])),
      h("div.actions", chips, tool.requires_confirmation && h("span.chip", "asks the user first")),
    ),
  );
}

export async function toolsView({ server, signal }) {
  const [tools, functions] = await Promise.all([get("tools", signal), get("functions", signal)]);
  const found = h("div.stack");
  const search = h("input", { type: "search", "aria-label": "Filter tools", placeholder: "Filter", oninput: draw });
  function draw() {
    const matches = (each) => `${each.name} ${each.description}`.toLowerCase().includes(search.value.toLowerCase());
    const groups = [["In the sandbox", tools.filter(matches)], ["Function skills", functions.filter(matches)]]
      .filter(([, members]) => members.length)
      .map(([title, members]) => [h("h2", title), members.map(card)]);
    fill(found, groups.length ? groups : h("p.empty", "No tool matches."));
  }
  draw();
  return [heading("Tools", server.description, search), found];
}
