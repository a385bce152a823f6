// Building elements. Strings only ever become text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export function icon(name) {
  const namespace = document.querySelector(".symbols").namespaceURI;
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "use")).setAttribute("href", `#icon-${name}`);
  return svg;
}

// Writing the same text again would make a screen reader repeat it.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const initial = (name) => [...name.split(" ").at(-1)][0] ?? "";

export const tint = (id) => `tint-${Math.abs(id) % 4}`;

export const summary = (message) => message.text.slice(0, 120) || message.file?.name || "";

let toastTimer;

export function toast(text) {
  byId("toast").replaceChildren(element("p", {}, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), 2000 + 50 * text.length);
}

export function notice(text) {
  byId("alert-text").textContent = text;
  byId("alert").showModal();
}
