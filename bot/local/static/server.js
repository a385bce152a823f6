// Calls to the demo. Each carries the header that other web pages cannot send.

export async function call(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const url = `/api/${path}?${new URLSearchParams(given)}`;
  const response = await fetch(url, { ...options, headers: { "X-Blindtrial-Page": "1" } }).catch(() => {
    throw new Error("The demo is not answering. Start it again, then try once more.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? "The demo failed. Look at the terminal that runs it.");
}

export const post = (path, query, body) => call(path, query, { method: "POST", body });

// The blob's type is application/octet-stream, so its URL can never open as a page.
export async function fileUrl(file) {
  const response = await call(`files/${file.id}`);
  return URL.createObjectURL(await response.blob());
}
