// Calls to the bot. Each carries the link's token, in a header that other web pages cannot send.

export async function call(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const url = `/api/${path}?${new URLSearchParams(given)}`;
  const headers = { "X-Blindtrial-Page": location.hash.slice(1) || "none" };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error("The bot is not answering. Start it again, and open the link that it prints.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? "The bot failed. Look at the terminal that runs it.");
}

export const post = (path, query, body) => call(path, query, { method: "POST", body });

// The blob's type is application/octet-stream, so its URL can never open as a page.
export async function fileUrl(file) {
  const response = await call(`files/${file.id}`);
  return URL.createObjectURL(await response.blob());
}
