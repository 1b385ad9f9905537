import { byId, colourOf, element, isComposing, request } from "./common.js";
import { showBackground, showGoals, showGraph } from "./panels.js";
import { setUpPicker } from "./picker.js";

const log = byId("log");
const input = byId("message");

// Starting again aborts the old conversation's requests, so that none of them can land in the new.
let current = null;

async function start(scenario) {
  current?.controller.abort();
  const chat = { scenario, messages: [], controller: new AbortController() };
  current = chat;
  log.replaceChildren();
  byId("hint").hidden = true;
  showGraph(null);
  input.focus();
  await attempt(chat, async (signal) => {
    const health = await request("health", signal);
    document.title = byId("model").textContent = health.model;
    byId("choose").hidden = health.scenarios < 2;
    const opening = await request(`scenarios/${encodeURIComponent(scenario)}`, signal);
    const number = health.scenarios > 1 ? `${scenario}. ` : "";
    byId("title").textContent = number + opening.title;
    byId("example").textContent = opening.first_words;
    byId("hint").hidden = !opening.first_words;
    showBackground(opening);
    showGoals(opening.goals);
    if (opening.bot_opens) await reply(chat, []);
  });
}

// Whether the work succeeded. If it did not, the page says why.
async function attempt(chat, work) {
  const { signal } = chat.controller;
  setBusy(chat, true);
  byId("error").hidden = true;
  try {
    await work(signal);
    return true;
  } catch (error) {
    if (!signal.aborted) {
      byId("error").textContent = `Error: ${error.message}`;
      byId("error").hidden = false;
    }
    return false;
  } finally {
    if (!signal.aborted) setBusy(chat, false);
  }
}

function setBusy(chat, busy) {
  chat.busy = busy;
  byId("send").setAttribute("aria-disabled", busy);
  log.setAttribute("aria-busy", busy);
}

async function reply(chat, messages) {
  const waiting = append(element("div", "turn waiting", element("p", "bubble", "···")));
  try {
    const body = { scenario: chat.scenario, messages };
    const answer = await request("chat", chat.controller.signal, body);
    chat.messages = [...messages, { role: "assistant", content: answer.reply }];
    showGoals(answer.goals);
    showGraph(answer.graph);
    waiting.remove();
    append(botTurn(answer));
  } finally {
    waiting.remove();
  }
}

async function send() {
  const chat = current;
  const content = input.value.trim();
  if (chat.busy || !content) return;
  input.value = "";
  const turn = append(element("div", "turn user", element("p", "bubble", content)));
  if (await attempt(chat, () => reply(chat, [...chat.messages, { role: "user", content }]))) {
    byId("hint").hidden = true;
  } else if (chat === current) {
    turn.remove();
    input.value = [content, input.value].filter(Boolean).join("\n");
  }
}

function append(turn) {
  log.append(turn);
  log.scrollTop = log.scrollHeight;
  return turn;
}

function botTurn({ pieces, facts }) {
  const bubble = element("p", "bubble");
  for (const { text, fact } of pieces) {
    bubble.append(fact === null ? text : copied(text, fact, facts[fact]));
  }
  const list = element("ol", "facts");
  facts.forEach((fact, place) => list.append(factItem(fact, place)));
  list.setAttribute("aria-label", "Facts used");
  list.hidden = !facts.length;
  return element("div", "turn bot", bubble, list);
}

function copied(text, place, fact) {
  const mark = element("mark", colourOf(place), text);
  mark.dataset.number = place + 1;
  mark.title = fact.filter(Boolean).join(" · ");
  return mark;
}

function factItem([subject, predicate, value], place) {
  const about = [subject, predicate].filter(Boolean).map((part) => `${part} · `);
  const text = element("span", "fact", ...about, element("b", "", value));
  const item = element("li", colourOf(place), text);
  item.dataset.number = place + 1;
  item.title = value;
  return item;
}

byId("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  send();
});
input.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
  event.preventDefault();
  send();
});
byId("example").addEventListener("click", () => {
  input.value = byId("example").textContent;
  input.focus();
});
byId("restart").addEventListener("click", () => start(current.scenario));

// The address holds the scenario, so that a reload or a link comes back to it.
const addressed = () => location.hash.slice(1) || "1";
addEventListener("hashchange", () => start(addressed()));
setUpPicker((number) => {
  history.replaceState(null, "", `#${number}`);
  start(addressed());
});
start(addressed());
