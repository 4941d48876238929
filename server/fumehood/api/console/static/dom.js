// Builds elements. A string that is given as a child is always text.

/** `h("p.muted", {title}, "text")`. Functions are listeners, and the attributes are optional. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((each) => each || each === 0));
  return element;
}

const rules = { createHTML: (markup) => markup };
const policy = globalThis.trustedTypes?.createPolicy("server-markup", rules) ?? rules;

/** Only for the graph and the guides, which the server renders. Never for a sandbox's output. */
export function serverMarkup(markup) {
  return [...new DOMParser().parseFromString(policy.createHTML(markup), "text/html").body.childNodes];
}

export const badge = (state) => h("span.badge", { "data-status": state }, state.replaceAll("_", " "));

export const heading = (title, about, ...actions) =>
  h("div.heading", h("div", h("h1", title), h("p.muted", about)), h("div.actions", actions));

export const panel = (title, actions, ...body) =>
  h("section.panel", { "aria-label": title }, h("header", h("h2", title), h("div.actions", actions)), body);

/** On a narrow screen each row becomes a card, and `data-label` names its values. */
export function table(columns) {
  const body = h("tbody");
  const head = h("thead", h("tr", columns.map((name) => h("th", { scope: "col" }, name))));
  const row = (...cells) => h("tr", cells.map((cell, at) => h("td", { "data-label": columns[at] }, cell)));
  return { element: h("table.rows", head, body), body, row };
}
