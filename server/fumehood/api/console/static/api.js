// Requests to the server. The token lives in this tab's sessionStorage, and travels in a header.

const KEY = "fumehood.token";

export const token = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export async function request(path, { json, headers, retries = 3, ...options } = {}) {
  let response;
  try {
    response = await fetch(`v1/${path}`, {
      body: json && JSON.stringify(json),
      cache: "no-store",
      ...options,
      headers: { Authorization: `Bearer ${token.get()}`, ...headers },
    });
  } catch (error) {
    throw error.name === "AbortError" ? error : new Problem(0, "The server does not answer.");
  }
  if (response.ok) return response;
  if (response.status === 429 && !options.method && retries > 0) {
    const seconds = Number(response.headers.get("Retry-After")) || 1;
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    return request(path, { headers, ...options, retries: retries - 1 });
  }
  if (response.status === 401) dispatchEvent(new Event("token-refused"));
  const { detail } = await response.json().catch(() => ({}));
  throw new Problem(response.status, detail ?? `The server answered ${response.status}.`);
}

export const get = async (path, signal) => (await request(path, { signal })).json();
export const post = (path, json) => request(path, { method: "POST", json });
export const sessionPath = (id) => `sessions/${encodeURIComponent(id)}`;

/** Yield each server-sent event as [name, data]. EventSource cannot send the token. */
export async function* events(path, signal) {
  const response = await request(path, { signal, headers: { Accept: "text/event-stream" } });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const blocks = (unread + piece.value).split("\n\n");
    unread = blocks.pop();
    for (const block of blocks) {
      const match = /^event: (\w+)\ndata: (.*)$/s.exec(block);
      if (match) yield [match[1], JSON.parse(match[2])];
    }
  }
}

/** Save an answer as a file. Its type keeps a browser from showing it with this page's origin. */
export async function download(path, name) {
  const bytes = await (await request(path)).blob();
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
