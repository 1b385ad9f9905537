// How a turn looks. A bot's turn has the `pieces` and `facts` of its answer.
import { button, colourOf, element, label, openFact } from "./common.js";

export function drawTurn({ role, content, pieces, facts }) {
  if (role === "user") return element("div", "turn user", element("p", "bubble", content));
  const bubble = element("p", "bubble");
  for (const { text, fact } of pieces) {
    bubble.append(fact === null ? text : drawCopiedWords(text, fact, facts[fact]));
  }
  const list = element("ol", "facts", ...facts.map(drawFact));
  list.setAttribute("aria-label", label("facts"));
  list.hidden = !facts.length;
  return element("div", "turn bot", bubble, list);
}

// Cancel is not where Send was, or a double click would cancel its own message.
export function drawWaiting(onCancel) {
  const cancel = button("cancel", onCancel, label("cancel"));
  return element("div", "turn waiting", element("p", "bubble", "···"), cancel);
}

function drawCopiedWords(text, place, fact) {
  const mark = element("mark", colourOf(place), text);
  mark.dataset.number = place + 1;
  mark.title = fact.filter(Boolean).join(" · ");
  return mark;
}

function drawFact([subject, predicate, value], place) {
  const about = [subject, predicate].filter(Boolean).map((part) => `${part} · `);
  const text = element("span", "fact", ...about, element("b", "", value));
  const open = () => openFact(subject, predicate, value);
  const item = element("li", colourOf(place), button("", open, text));
  item.dataset.number = place + 1;
  return item;
}
