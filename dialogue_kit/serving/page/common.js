import LABELS from "./labels.js";

export const byId = (id) => document.getElementById(id);

const preferred = navigator.languages.map((tag) => tag.split("-")[0].toLowerCase());
const language = preferred.find((code) => code in LABELS) ?? "en";

export function label(name, values = {}) {
  const fill = (_, key) => values[key].toLocaleString(language);
  return LABELS[language][name].replace(/\{(\w+)\}/g, fill);
}

export function translatePage() {
  document.documentElement.lang = language;
  for (const one of document.querySelectorAll("[data-text], [data-name], [data-placeholder]")) {
    const { text, name, placeholder } = one.dataset;
    if (text) one.textContent = label(text);
    if (name) one.setAttribute("aria-label", label(name));
    if (placeholder) one.placeholder = label(placeholder);
  }
}

// Strings among the children become text nodes, so that nothing is ever read as markup.
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

// The whole of a fact, which its place on the page may have cut short.
export function openFact(subject, predicate, value) {
  byId("fact-about").textContent = [subject, predicate].filter(Boolean).join(" · ");
  byId("fact-value").textContent = value;
  byId("fact").showModal();
  byId("fact-text").scrollTop = 0;
}

// A fact has one colour in the reply, in the list under it and in the graph.
export const colourOf = (fact) => `colour-${fact % 4}`;

// Safari ends a composition before the keydown of its Enter, and tells only by this key code.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export async function request(path, signal, body) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, { signal, ...post }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  signal.throwIfAborted();
  if (response?.ok && answer) return answer;
  if (!response) throw new Error(label("no_answer"));
  const name = `error_${response.status}`;
  const cause = answer?.error?.message ?? `HTTP ${response.status}`;
  throw new Error(label(name in LABELS[language] ? name : "error", { cause }));
}
