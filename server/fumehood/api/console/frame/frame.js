// Shows one output. The frame has no origin, and its policy lets no other script run.

// The policy does not govern every navigation and connection hint, so their elements go.
const REACHING = "script, meta, link, base, iframe, frame, object, embed";

function fromHtml(markup) {
  const inert = document.createElement("template");
  inert.innerHTML = markup;
  for (const each of inert.content.querySelectorAll(REACHING)) each.remove();
  for (const link of inert.content.querySelectorAll("a, area")) {
    link.removeAttribute("href");
    link.removeAttribute("xlink:href");
  }
  return inert.content;
}

function fromSvg(markup) {
  // The HTML parser forgives a missing namespace, and an image runs and loads nothing.
  const svg = fromHtml(markup).querySelector("svg");
  if (!svg) return markup;
  const image = new Image();
  image.alt = "SVG output";
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  return image;
}

function reportHeight() {
  const root = document.documentElement;
  const scrollbar = innerHeight - root.clientHeight;
  parent.postMessage(Math.ceil(root.getBoundingClientRect().height) + scrollbar, "*");
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  document.documentElement.style.colorScheme = data.scheme;
  if (!data.markup) return;
  document.body.replaceChildren(data.svg ? fromSvg(data.markup) : fromHtml(data.markup));
  new ResizeObserver(reportHeight).observe(document.documentElement);
  reportHeight();
});

for (const type of ["click", "auxclick"]) {
  addEventListener(type, (event) => event.target.closest("a") && event.preventDefault(), true);
}
