// The conversation: opening it, sending, cancelling, and keeping it and its draft.
import { button, byId, isComposing, label, request, translatePage } from "./common.js";
import { showBackground, showGoals, showGraph, showOverview } from "./panels.js";
import { setUpPicker } from "./picker.js";
import { load, save, storedKeys } from "./storage.js";
import { drawTurn, drawWaiting } from "./turns.js";

const log = byId("log");
const input = byId("message");

// The scenario's number, and what the server says of it once it has answered.
let scenario = null;
let opening = null;
// The turns that were answered, and the panels of the last reply.
let chat = { turns: [] };
// The one piece of work under way: its controller, and the message that it carries, if any.
let pending = null;

// The fingerprint keeps the conversations of different runs and scenarios apart.
const chatPrefix = () => `chat/${scenario}/`;
const chatKey = () => chatPrefix() + opening.fingerprint;
const draftKey = () => `draft/${scenario}`;
const joinLines = (...texts) => texts.filter(Boolean).join("\n");
const hasUserSpoken = () => chat.turns.some(({ role }) => role === "user");

// A message is part of the draft until it is answered, so a reload meanwhile brings it back.
const saveDraft = () => save(draftKey(), joinLines(pending?.message, input.value) || null);

function setDraft(text) {
  input.value = text;
  saveDraft();
}

async function open(number) {
  cancel();
  // Before the first scenario, the box holds whatever was typed while the page loaded.
  const typed = scenario === null ? input.value : "";
  [scenario, opening] = [number, null];
  setDraft(joinLines(load(draftKey()), typed));
  showChat();
  input.focus();
  await attempt("", async (signal) => {
    const health = await request("health", signal);
    document.title = byId("model").textContent = health.model;
    byId("choose").hidden = health.scenarios < 2;
    opening = await request(`scenarios/${encodeURIComponent(scenario)}`, signal);
    if (health.scenarios > 1) opening.title = `${scenario}. ${opening.title}`;
    showChat();
    if (opening.bot_opens && !chat.turns.length) await reply([], signal);
  });
}

function showChat() {
  chat = (opening && load(chatKey())) ?? { turns: [] };
  byId("title").textContent = opening?.title ?? "";
  const isOther = (key) => key.startsWith(chatPrefix()) && key !== chatKey();
  byId("earlier").hidden = !opening || hasUserSpoken() || !storedKeys().some(isOther);
  showOverview(opening?.overview);
  showBackground(opening ?? {});
  showPanels();
  log.replaceChildren();
  if (chat.turns.length) append(...chat.turns.map(drawTurn));
}

function showPanels() {
  showGoals(chat.goals ?? opening?.goals);
  showGraph(chat.graph);
  const examples = new Set([opening?.first_words, ...(opening?.overview?.questions ?? [])]);
  const texts = [...examples].filter(Boolean);
  // An example takes the place of another, but never of the user's own words.
  const offer = (text) => {
    setDraft(joinLines(examples.has(input.value) ? "" : input.value, text));
    input.focus();
  };
  byId("examples").replaceChildren(...texts.map((one) => button("example", () => offer(one), one)));
  byId("hint").hidden = !texts.length || hasUserSpoken();
}

// If the work fails, the page says why, and the message goes back into the box.
async function attempt(message, work) {
  const controller = new AbortController();
  setPending({ controller, message });
  byId("error").hidden = true;
  try {
    await work(controller.signal);
    setPending(null);
    saveDraft();
  } catch (error) {
    if (controller.signal.aborted) return;
    cancel();
    byId("error").textContent = error.message;
    byId("error").hidden = false;
  }
}

function setPending(work) {
  pending = work;
  byId("send").setAttribute("aria-disabled", Boolean(work));
  log.setAttribute("aria-busy", Boolean(work));
}

function cancel() {
  if (!pending) return;
  const { controller, message } = pending;
  controller.abort();
  setPending(null);
  setDraft(joinLines(message, input.value));
  while (log.children.length > chat.turns.length) log.lastChild.remove();
}

async function reply(turns, signal) {
  const waiting = drawWaiting(() => {
    cancel();
    input.focus();
  });
  append(waiting);
  const messages = turns.map(({ role, content }) => ({ role, content }));
  const body = { scenario, fingerprint: opening.fingerprint, messages };
  const { reply: content, pieces, facts, goals, graph } = await request("chat", signal, body);
  const turn = { role: "assistant", content, pieces, facts };
  chat = { turns: [...turns, turn], goals, graph };
  save(chatKey(), chat);
  showPanels();
  waiting.remove();
  append(drawTurn(turn));
}

function send() {
  const content = input.value.trim();
  if (pending || !content) return;
  // Without its scenario, a message would go to a conversation that nobody has seen.
  if (!opening) return open(scenario);
  const turn = { role: "user", content };
  input.value = "";
  append(drawTurn(turn));
  attempt(content, (signal) => reply([...chat.turns, turn], signal));
}

function restart() {
  if (hasUserSpoken() && !confirm(label("confirm_restart"))) return;
  if (opening) save(chatKey(), null);
  open(scenario);
}

function append(...turns) {
  log.append(...turns);
  byId("scroller").scrollTop = byId("scroller").scrollHeight;
}

// Tabs on one scenario show one conversation, so that neither writes over the other's.
function followOtherTab({ key }) {
  if (key === draftKey()) {
    const draft = load(key) ?? "";
    const sent = pending?.message;
    input.value = sent && draft.startsWith(sent) ? draft.slice(sent.length).trimStart() : draft;
  } else if (opening && key === chatKey()) {
    cancel();
    showChat();
  }
}

translatePage();
byId("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  send();
});
input.addEventListener("input", saveDraft);
input.addEventListener("keydown", (event) => {
  if (isComposing(event)) return;
  if (event.key === "Escape") cancel();
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  send();
});
byId("restart").addEventListener("click", restart);
for (const close of document.querySelectorAll(".close")) {
  close.addEventListener("click", () => close.closest("dialog").close());
}
addEventListener("storage", followOtherTab);
// A page that Back restores has missed what other tabs stored meanwhile.
addEventListener("pageshow", (event) => event.persisted && open(scenario));

// The address holds the scenario, so that a reload or a link comes back to it.
const addressed = () => location.hash.slice(1) || "1";
addEventListener("hashchange", () => open(addressed()));
setUpPicker((number) => {
  history.replaceState(null, "", `#${number}`);
  if (!opening || addressed() !== scenario) open(addressed());
});
open(addressed());
