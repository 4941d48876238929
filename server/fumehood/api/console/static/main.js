// Signs in, draws the bar, and shows the view that the address names.

import { get, token } from "./api.js";
import { auditView } from "./audit.js";
import { connectView } from "./connect.js";
import { fill, h, heading } from "./dom.js";
import { button } from "./feedback.js";
import { guidesView } from "./guides.js";
import { sessionView } from "./session.js";
import { sessionsView } from "./sessions.js";
import { signInView } from "./sign-in.js";
import { themeButton } from "./theme.js";
import { toolsView } from "./tools.js";

const VIEWS = {
  sessions: { title: "Sessions", show: (page) => (page.item ? sessionView : sessionsView)(page) },
  tools: { title: "Tools", show: toolsView },
  guides: { title: "Guides", show: guidesView },
  connect: { title: "Connect", show: connectView },
  audit: { title: "Audit", show: auditView, admin: true },
};

const [bar, main] = [document.getElementById("bar"), document.querySelector("main")];
let account = null;
let leaving = new AbortController();

function leave() {
  leaving.abort();
  leaving = new AbortController();
  fill(document.getElementById("alerts"));
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  return leaving.signal;
}

function signOut(reason) {
  leave();
  token.forget();
  account = null;
  document.title = "Sign in · fumehood";
  fill(bar);
  fill(main, signInView(reason, show)).querySelector("input").focus();
}

function drawBar(current) {
  const { me, server } = account;
  const links = Object.entries(VIEWS)
    .filter(([, view]) => me.admin || !view.admin)
    .map(([name, view]) => h("a", { href: `#/${name}`, "aria-current": view === current && "page" }, view.title));
  fill(
    bar,
    h("a.brand", { href: "#/sessions" }, h("img", { src: "console/icon.svg", alt: "" }), "fumehood", h("span", server.name)),
    h("nav", { "aria-label": "Console" }, links),
    h("div.actions", h("span.user.muted", me.user_id), themeButton(), button("Sign out", () => signOut(), "quiet")),
  );
}

async function show() {
  if (!token.get()) return signOut();
  const signal = leave();
  try {
    if (!account) {
      const [me, server] = await Promise.all([get("me", signal), get("console/server", signal)]);
      account = { me, server };
    }
    const [, name, item, part] = location.hash.split("/").map(decodeURIComponent);
    const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : VIEWS.sessions;
    document.title = `${view.title} · ${account.server.name} · fumehood`;
    drawBar(view);
    const content = await view.show({ ...account, item, part, signal });
    if (signal.aborted) return;
    fill(main, content).focus({ preventScroll: true });
    scrollTo(0, 0);
  } catch (error) {
    if (!signal.aborted) fill(main, heading("This cannot be shown", error.message, button("Try again", show)));
  }
}

addEventListener("hashchange", show);
addEventListener("token-refused", () => signOut("The server refused the token. It is wrong, expired or revoked."));
// A file that misses the drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
show();
