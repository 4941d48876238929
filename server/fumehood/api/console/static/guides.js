// The pack's guides, which the server renders.

import { download, get } from "./api.js";
import { h, heading, serverMarkup } from "./dom.js";
import { button } from "./feedback.js";

const isMarkdown = (file) => /\.md$/i.test(file);
const route = (...parts) => parts.filter(Boolean).map(encodeURIComponent).join("/");

export async function guidesView({ item, part, signal }) {
  const guides = await get("skills", signal);
  const top = heading("Guides", "What an agent reads before it starts on a workflow.");
  if (!guides.length) return [top, h("p.panel.empty", "This pack has no guides.")];
  const name = item || guides[0].name;
  const query = new URLSearchParams(part ? { file: part } : {});
  const { markup } = await get(`${route("console", "guides", name)}?${query}`, signal);
  const { description, files } = guides.find((each) => each.name === name);
  const link = (guide, file) => {
    const current = guide === name && file === part;
    return h(file ? "a.part" : "a", { href: `#/${route("guides", guide, file)}`, "aria-current": current && "page" }, file ?? guide);
  };
  const links = guides.map((each) => [
    link(each.name),
    each.name === name && files.filter(isMarkdown).map((file) => link(name, file)),
  ]);
  const save = (file) => download(route("skills", name, "files", file), file.split("/").pop());
  const article = h(
    "article.panel.prose",
    !part && h("p.muted", description),
    serverMarkup(markup),
    h("div.actions", files.filter((file) => !isMarkdown(file)).map((file) => button(file, () => save(file)))),
  );
  return [top, h("div.guides", h("nav", { "aria-label": "Guides" }, links), article)];
}
