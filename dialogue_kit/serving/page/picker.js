// Choosing a scenario. There may be thousands, so the server does the searching.
import { button, byId, element, isComposing, label, request } from "./common.js";

export function setUpPicker(onChoice) {
  const [dialog, query, choices] = ["picker", "query", "choices"].map(byId);
  let controller = null;
  let searching = null;

  function choice({ number, title }) {
    const choose = () => {
      dialog.close();
      onChoice(number);
    };
    return element("li", "", button("", choose, element("span", "number", number), title));
  }

  async function search() {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    try {
      const path = `scenarios?${new URLSearchParams({ q: query.value })}`;
      const { found, scenarios } = await request(path, signal);
      choices.replaceChildren(...scenarios.map(choice));
      const shown = scenarios.length;
      byId("found").textContent = label(found > shown ? "found_more" : "found", { found, shown });
    } catch (error) {
      if (signal.aborted) return;
      choices.replaceChildren();
      byId("found").textContent = error.message;
    }
  }

  byId("choose").addEventListener("click", () => {
    dialog.showModal();
    query.select();
    searching = search();
  });
  byId("finder").addEventListener("submit", (event) => event.preventDefault());
  query.addEventListener("input", () => (searching = search()));
  query.addEventListener("keydown", async (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    event.preventDefault();
    if (!query.value.trim()) return;
    await searching;
    choices.querySelector("button")?.click();
  });
  dialog.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || isComposing(event)) return;
    event.preventDefault();
    const stops = [query, ...choices.querySelectorAll("button")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  });
}
