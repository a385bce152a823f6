// The page as a whole: who is looking at which chat, the hint, and keeping up with the bot.

import { Composer } from "./composer.js";
import { byId, element, initial, notice, setText, tint, toast } from "./dom.js";
import { Log } from "./log.js";
import { call, post } from "./server.js";

const tabs = [byId("tab-group"), byId("tab-private")];
const chats = new Map(); // chat id -> message id -> message
// What survives a reload. It holds no text.
let seat = JSON.parse(sessionStorage.getItem("seat")) ?? {};
let state, log, polling, closedOffer;

const place = () => ({ user: seat.user, chat: seat.chat });
const messagesOf = (user, chat) => chats.get(chat === "group" ? state.group.id : user);
const lastRead = (user, chat) => seat.read[`${user} ${chat}`] ?? 0;
const report = (error) => notice(error.message);

function send(kind, where, query, body) {
  log.expectAnswer();
  return post(kind, { ...where, ...query }, body);
}

const say = (text) => send("text", place(), {}, text).catch(report);
const composer = new Composer(send);

const actions = {
  isBot: (id) => id === state.bot.id,
  reply: (message) => composer.replyTo(message),
  command: say,

  // What a link to this bot does, or nothing for any other link.
  deepLink(url) {
    const [, name, payload] = /^https?:\/\/t\.me\/(\w+)\/?(?:\?start=([\w-]{0,64}))?$/.exec(url) ?? [];
    if (name?.toLowerCase() !== state.bot.username.toLowerCase()) return null;
    return () => {
      open(seat.user, "private");
      if (payload !== undefined) say(`/start ${payload}`);
    };
  },

  async press(message, data, key) {
    if (key.ariaDisabled === "true") return;
    key.ariaDisabled = "true";
    try {
      const response = await send("press", place(), { message: message.id, data });
      const answer = await response.json();
      if (answer.text) (answer.alert ? notice : toast)(answer.text);
    } catch (error) {
      toast(error.message);
    }
    key.ariaDisabled = null;
  },
};

function open(user, chat) {
  if (log && user === seat.user && chat === seat.chat) return;
  if (user !== seat.user) polling.abort(); // the hint and the menus are the last member's
  Object.assign(seat, { user, chat });
  const names = state.people.map(({ name }) => name);
  const me = state.people.find(({ id }) => id === user).name;
  const inGroup = chat === "group";
  setText(byId("title"), inGroup ? state.group.title : state.bot.name);
  setText(byId("subtitle"), inGroup ? [...names, state.bot.name].join(", ") : `Only ${me} and the bot see this chat`);
  byId("chat").dataset.chat = chat;
  byId("chat").setAttribute("aria-labelledby", `tab-${chat}`);
  byId(`member-${user}`).checked = true;
  for (const tab of tabs) {
    tab.ariaSelected = String(tab.dataset.chat === chat);
    tab.tabIndex = tab.dataset.chat === chat ? 0 : -1;
  }
  composer.open(place(), `Message as ${me}`);
  drawHint();
  log = new Log(user, messagesOf(user, chat), lastRead(user, chat), actions);
  draw();
}

function draw() {
  const messages = messagesOf(seat.user, seat.chat);
  const newest = [...messages.values()].at(-1);
  drawHint();
  log.update(messages);
  composer.commands = state.menus[seat.chat];
  composer.dropGoneParents(({ user, chat }, { id }) => messagesOf(user, chat).has(id));
  byId("typing").hidden = !state.chats[seat.chat === "group" ? state.group.id : seat.user].typing;
  drawOffer();
  if (newest?.id > lastRead(seat.user, seat.chat)) {
    seat.read[`${seat.user} ${seat.chat}`] = newest.id;
    const asked = seat.chat === "private" || messages.get(newest.replyTo)?.sender === seat.user;
    if (newest.forceReply && asked) composer.replyTo(newest);
  }
  sessionStorage.setItem("seat", JSON.stringify(seat));
  for (const tab of tabs) drawBadge(tab, seat.user, tab.dataset.chat);
  for (const { id } of state.people) drawBadge(byId(`member-${id}`).parentNode, id, "private", id === seat.user);
}

function drawBadge(holder, user, chat, hide = false) {
  const isUnread = ({ id, sender }) => id > lastRead(user, chat) && sender !== user;
  const count = [...messagesOf(user, chat).values()].filter(isUnread).length;
  const badge = holder.querySelector(".badge");
  badge.hidden = hide || !count;
  badge.replaceChildren(String(count), element("span", { class: "unseen" }, " unread"));
}

function drawHint() {
  const [hint, button] = [state.hint, byId("hint-button")];
  if (state.user !== seat.user) {
    button.ariaDisabled = "true";
    return;
  }
  const useless = !hint || (!hint.send && hint.chat === seat.chat);
  if (useless && document.activeElement === button) byId("log").focus({ preventScroll: true });
  byId("hint").hidden = !hint;
  button.hidden = useless;
  // For a moment after a click the hint is still the old one, and would be sent twice.
  const spent = button.dataset.used === JSON.stringify(hint) && Date.now() - button.dataset.at < 1500;
  button.ariaDisabled = String(spent);
  if (!hint) return;
  setText(byId("hint-text"), hint.text);
  setText(button, hint.send ? `Send ${hint.send.split("\n")[0]}` : `Open the ${hint.chat} chat`);
}

function drawOffer() {
  const [text, button, close] = byId("offer").children;
  byId("offer").hidden = !state.offer || closedOffer === state.offer.text;
  if (!state.offer) return;
  close.onclick = () => {
    closedOffer = state.offer.text;
    draw();
  };
  setText(text, state.offer.text);
  setText(button, state.offer.label);
  button.onclick = () => post("offer", { text: state.offer.text }).catch(report);
}

function followHint({ currentTarget: button }) {
  if (button.ariaDisabled === "true") return;
  const { hint } = state;
  Object.assign(button.dataset, { used: JSON.stringify(hint), at: Date.now() });
  open(seat.user, hint.chat);
  if (hint.send) say(hint.send);
  drawHint();
}

function begin() {
  if (seat.epoch !== state.epoch) seat = { epoch: state.epoch, user: state.user, chat: "group", read: {} };
  for (const { id, name } of state.people) {
    const onchange = () => open(id, seat.chat);
    byId("members").append(
      element(
        "label",
        { class: tint(id) },
        element("input", { type: "radio", name: "member", id: `member-${id}`, onchange }),
        element("span", { class: "avatar", "aria-hidden": "true" }, initial(name)),
        name,
        element("span", { class: "badge", hidden: "" }),
      ),
    );
  }
  tabs[0].querySelector(".avatar").textContent = initial(state.group.title);
  tabs[0].querySelector("b").textContent = state.group.title;
  tabs[1].querySelector("b").textContent = state.bot.name;
  for (const [index, tab] of tabs.entries()) {
    tab.addEventListener("click", () => open(seat.user, tab.dataset.chat));
    tab.addEventListener("keydown", (event) => {
      if (!event.key.startsWith("Arrow")) return;
      tabs[1 - index].focus();
      tabs[1 - index].click();
    });
  }
  byId("hint-button").addEventListener("click", followHint);
  byId("viewer").addEventListener("click", () => byId("viewer").close());
  open(seat.user, seat.chat);
}

function absorb(news) {
  // The bot was started again. A reload would lose what is typed, which is kept nowhere else.
  if (state && state.epoch !== news.epoch) {
    chats.clear();
    Object.assign(seat, { epoch: news.epoch, read: {} });
  }
  state = news;
  for (const [id, { ids, changed }] of Object.entries(news.chats)) {
    const known = new Map([...(chats.get(Number(id)) ?? []), ...changed.map((message) => [message.id, message])]);
    chats.set(Number(id), new Map(ids.map((messageId) => [messageId, known.get(messageId)])));
  }
  if (log) draw();
  else begin();
}

for (;;) {
  polling = new AbortController();
  // After a change of member, asking from one change back brings an answer at once.
  const since = state && state.version - (state.user === seat.user ? 0 : 1);
  const news = await call("state", { user: seat.user, since, epoch: state?.epoch }, { signal: polling.signal })
    .then((response) => response.json())
    .catch((error) => setText(byId("offline"), error.message));
  if (polling.signal.aborted) continue;
  byId("offline").hidden = Boolean(news);
  if (news) absorb(news);
  else await new Promise((resume) => setTimeout(resume, 1000));
}
