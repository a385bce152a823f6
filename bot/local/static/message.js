// Drawing one message. `actions` holds what its links and buttons do.

import { byId, element, icon, initial, notice, summary, tint, toast } from "./dom.js";
import { fileUrl } from "./server.js";

const TAGS = { b: "strong", i: "em", s: "s", code: "code", blockquote: "blockquote" };
const BLOCKS = ["pre", "blockquote", "expandable"];
const clock = new Intl.DateTimeFormat([], { hour: "2-digit", minute: "2-digit" });

export function drawMessage(message, { own, parent }, actions) {
  const reply = { class: "reply", "aria-label": "Reply", title: "Reply", onclick: () => actions.reply(message) };
  const bubble = element(
    "div",
    { class: "bubble" },
    element("div", { class: "sender", "aria-hidden": "true" }, message.name),
    parent && element("div", { class: "parent" }, element("b", {}, parent.name), element("span", {}, summary(parent))),
    message.file && (message.file.picture ? picture(message) : attachment(message.file)),
    message.text && element("div", { class: "text", dir: "auto" }, ...formatted(message.nodes, actions)),
    element(
      "div",
      { class: "meta" },
      element("time", { datetime: message.date }, (message.edits ? "edited " : "") + clock.format(new Date(message.date))),
      element("button", reply, icon("reply")),
    ),
  );
  return element(
    "article",
    { class: `${own ? "own" : "other"} ${tint(message.sender)}`, "aria-label": message.name, tabindex: -1, "data-id": message.id },
    actions.isBot(message.sender)
      ? element("img", { class: "avatar", src: "/icon.svg", alt: "" })
      : element("span", { class: "avatar", "aria-hidden": "true" }, initial(message.name)),
    element("div", { class: "body" }, bubble, message.buttons.length && keyboard(message, actions)),
  );
}

function formatted(nodes, actions) {
  return nodes.map((node, index) => {
    if (typeof node !== "string") return entity(node, formatted(node.children, actions), actions);
    // A block ends its own line.
    return BLOCKS.includes(nodes[index - 1]?.tag) ? node.replace(/^\n/, "") : node;
  });
}

function entity({ tag, url }, children, actions) {
  if (tag === "expandable") return fold(children);
  if (tag === "pre") return copyable(children);
  if (tag === "a") return link(url, {}, children, actions);
  if (tag !== "command") return element(TAGS[tag] ?? "span", {}, ...children);
  const send = (event) => {
    event.preventDefault();
    actions.command(event.currentTarget.textContent);
  };
  return element("a", { href: "#", onclick: send }, ...children);
}

function link(url, properties, children, actions) {
  const start = actions.deepLink(url);
  if (start) return element("button", { class: "link", ...properties, onclick: start }, ...children);
  if (!/^https?:\/\//i.test(url)) return element("span", properties, ...children);
  return element("a", { ...properties, href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

function copyable(children) {
  const onclick = () => navigator.clipboard.writeText(block.textContent).then(() => toast("Copied"), (error) => notice(error.message));
  const block = element("pre", {}, ...children, element("button", { class: "copy", "aria-label": "Copy", title: "Copy", onclick }, icon("copy")));
  return block;
}

function fold(children) {
  const content = element("div", { class: "content" }, ...children);
  const toggle = element("button", { "aria-label": "Show the whole quote", "aria-expanded": "false" }, icon("down"));
  const folded = () => toggle.ariaExpanded === "false";
  const onclick = (event) => {
    if (folded() || toggle.contains(event.target)) toggle.ariaExpanded = String(folded());
  };
  new ResizeObserver(() => {
    toggle.hidden = folded() && content.scrollHeight <= content.clientHeight + 1;
  }).observe(content);
  return element("blockquote", { class: "fold", onclick }, toggle, content);
}

let lastLabel;

function keyboard(message, actions) {
  const key = ({ label, data, url, style }) => {
    const properties = { class: "key", "data-style": style };
    if (url) return link(url, properties, [label, icon("link")], actions);
    const onclick = (event) => {
      // The bot is quick enough for the second half of a double click to hit its next question.
      if (event.detail > 1 && label !== lastLabel) return;
      lastLabel = label;
      actions.press(message, data, event.currentTarget);
    };
    return element("button", { ...properties, onclick }, label);
  };
  const rows = message.buttons.map((row) => element("div", {}, ...row.map(key)));
  return element("div", { class: "keyboard", role: "group", "aria-label": "Buttons", tabindex: -1 }, ...rows);
}

const pictures = new Map();

function picture({ file }) {
  const [width, height] = file.picture; // known in advance, so that loading moves nothing
  const image = element("img", { alt: "Picture", width, height });
  image.style.aspectRatio = `${width} / ${height}`;
  if (!pictures.has(file.id)) pictures.set(file.id, fileUrl(file));
  pictures.get(file.id).then((url) => (image.src = url), () => pictures.delete(file.id));
  const enlarge = () => {
    byId("viewer").querySelector("img").src = image.src;
    byId("viewer").showModal();
  };
  return element("button", { class: "picture", title: "Enlarge", onclick: enlarge }, image);
}

function attachment(file) {
  const save = async () => {
    try {
      const url = await fileUrl(file);
      element("a", { href: url, download: file.name }).click();
      setTimeout(() => URL.revokeObjectURL(url), 60_000);
    } catch (error) {
      notice(error.message);
    }
  };
  return element(
    "button",
    { class: "file", "aria-label": `Download ${file.name}`, onclick: save },
    element("span", { class: "round primary" }, icon("save")),
    element("span", { class: "names" }, element("b", {}, file.name), element("span", {}, size(file.size))),
  );
}

function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}
