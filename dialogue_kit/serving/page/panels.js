// What stands around the conversation: the goal path, the background and the graph.
import { byId, colourOf, element, label, openFact } from "./common.js";

const WIDTH = 320;
const CARD = { width: 142, height: 44, step: 54 };
const CENTRE_HEIGHT = 36;
const GAP = 26;

// On a narrow screen, an open panel would leave no room for the conversation.
for (const panel of document.querySelectorAll("details")) {
  panel.open = matchMedia("(min-width: 761px)").matches;
}

export function showGoals(goals) {
  const { path = [], position = null } = goals ?? {};
  const steps = path.map(({ type, topic }, place) => {
    const state = position !== null && place < position ? "done" : "";
    const step = element("li", state, element("span", "type", type), element("span", "", topic));
    if (place === position) step.setAttribute("aria-current", "step");
    return step;
  });
  byId("path").replaceChildren(...steps);
  byId("goals").hidden = !steps.length;
  steps[position]?.scrollIntoView({ block: "nearest", inline: "center" });
}

export function showOverview(overview) {
  byId("overview").hidden = !overview;
  if (!overview) return;
  const { is_partial: isPartial, predicates } = overview;
  byId("size").textContent = label(isPartial ? "size_at_least" : "size", overview);
  byId("predicates").replaceChildren(...predicates.map((one) => element("li", "", one)));
  byId("askable").hidden = !predicates.length;
}

export function showBackground({ situation, profile = [] }) {
  const rows = situation ? [[label("situation"), [situation]], ...profile] : profile;
  const cells = rows.flatMap(([key, values]) => [
    element("dt", "", key || label("persona")),
    element("dd", "", values.join(" · ")),
  ]);
  byId("profile").replaceChildren(...cells);
  byId("background").hidden = !rows.length;
}

// The entity in the middle, and its facts in two columns above and below it.
export function showGraph(graph) {
  byId("graph").hidden = !graph;
  if (!graph) return;
  const { entity, edges, more } = graph;
  const rows = Math.ceil(edges.length / 2);
  const above = Math.floor(rows / 2);
  const rowsHeight = (count) => count && (count - 1) * CARD.step + CARD.height + GAP;
  const middle = rowsHeight(above) + CENTRE_HEIGHT / 2;
  const below = middle + CENTRE_HEIGHT / 2 + GAP;
  const cards = edges.map((edge, place) => {
    const row = Math.floor(place / 2);
    const top = row < above ? row * CARD.step : below + (row - above) * CARD.step;
    return card(entity, edge, place % 2 === 0, top, middle);
  });
  const svg = byId("neighbours");
  const height = middle + CENTRE_HEIGHT / 2 + rowsHeight(rows - above);
  svg.setAttribute("viewBox", `-2 -2 ${WIDTH + 4} ${height + 4}`);
  svg.setAttribute("aria-label", entity);
  // The lines share a trunk, and those of the facts used must lie on top.
  const isUsed = (one) => one.classList.contains("used");
  const lines = cards.map(({ line }) => line).sort((a, b) => isUsed(a) - isUsed(b));
  svg.replaceChildren(...lines, centre(entity, middle), ...cards.map(({ box }) => box));
  byId("more").textContent = more ? label("more", { more }) : "";
}

function card(entity, { predicate, object, fact }, isLeft, top, middle) {
  const x = isLeft ? 0 : WIDTH - CARD.width;
  const y = top + CARD.height / 2;
  const curve = `M${WIDTH / 2} ${middle} Q${WIDTH / 2} ${y} ${isLeft ? CARD.width : x} ${y}`;
  const state = fact === null ? "" : `used ${colourOf(fact)}`;
  const box = svgButton(
    `edge ${state}`,
    () => openFact(entity, predicate, object),
    shape("title", {}, `${predicate}: ${object}`),
    shape("rect", { x, y: top, width: CARD.width, height: CARD.height, rx: 8 }),
    shape("text", { x: x + 9, y: top + 17, class: "predicate" }, clipped(predicate, 11)),
    shape("text", { x: x + 9, y: top + 35 }, clipped(object, 10)),
  );
  return { box, line: shape("path", { class: state, d: curve }) };
}

function centre(entity, middle) {
  const name = clipped(entity, 19);
  const width = widthOf(name) * 15 + 32;
  const box = { x: (WIDTH - width) / 2, y: middle - CENTRE_HEIGHT / 2, width };
  return svgButton(
    "entity",
    () => openFact("", "", entity),
    shape("title", {}, entity),
    shape("rect", { ...box, height: CENTRE_HEIGHT, rx: CENTRE_HEIGHT / 2 }),
    shape("text", { x: WIDTH / 2, y: middle + 5 }, name),
  );
}

// SVG has no button of its own.
function svgButton(className, onPress, ...children) {
  const made = shape("g", { class: className, role: "button", tabindex: 0 }, ...children);
  made.addEventListener("click", onPress);
  made.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    onPress();
  });
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// SVG text neither wraps nor ends in an ellipsis. Widths are in ems.
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `100px ${getComputedStyle(document.body).fontFamily}`;
const widthOf = (text) => ruler.measureText(text).width / 100;

function clipped(text, ems) {
  if (widthOf(text) <= ems) return text;
  const kept = [...text].slice(0, 4 * ems);
  while (widthOf(`${kept.join("")}…`) > ems) kept.pop();
  return `${kept.join("")}…`;
}
