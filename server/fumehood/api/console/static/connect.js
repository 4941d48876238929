// The snippet that connects each common client. None of them holds the token.

import { h, heading, panel } from "./dom.js";
import { button } from "./feedback.js";

function snippets(name, base) {
  const url = `${base}/mcp`;
  const json = (value) => JSON.stringify(value, null, 2);
  const headers = (token) => ({ Authorization: `Bearer ${token}` });
  const input = { id: "token", type: "promptString", description: "fumehood token", password: true };
  return [
    ["Claude Code", "In a shell.", `claude mcp add --transport http ${name} ${url} \\\n  --header "Authorization: Bearer $FUMEHOOD_TOKEN"`],
    ["Cursor", "In .cursor/mcp.json.", json({ mcpServers: { [name]: { url, headers: headers("${env:FUMEHOOD_TOKEN}") } } })],
    ["VS Code", "In .vscode/mcp.json. It asks for the token.", json({ inputs: [input], servers: { [name]: { type: "http", url, headers: headers("${input:token}") } } })],
    ["Claude Desktop", "In claude_desktop_config.json. It starts a server of its own, so give it the command's full path and the pack's name or path.", json({ mcpServers: { [name]: { command: "/path/to/fumehood", args: ["serve", name, "--stdio"] } } })],
    ["Python", "The client reads FUMEHOOD_TOKEN.", `from fumehood import Client\n\nwith Client("${base}") as client, client.create_session() as session:\n    print(session.execute("6 * 7").value)`],
    ["curl", "This starts a session.", `curl -X POST -H "Authorization: Bearer $FUMEHOOD_TOKEN" ${base}/v1/sessions`],
  ];
}

function card([client, where, snippet]) {
  const source = h("pre.source", snippet);
  const copy = button("Copy", async () => {
    // A page that is served without TLS has no clipboard.
    if (!navigator.clipboard) return getSelection().selectAllChildren(source);
    await navigator.clipboard.writeText(snippet);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  }, "quiet");
  return panel(client, copy, h("p.muted.padded", where), source);
}

export function connectView({ server }) {
  const base = new URL(".", location).href.replace(/\/$/, "");
  const about = `Put your token in FUMEHOOD_TOKEN. This is fumehood ${server.version}.`;
  return [heading("Connect a client", about, h("a", { href: "docs" }, "REST reference")), h("div.stack", snippets(server.name, base).map(card))];
}
