export const byId = (id) => document.getElementById(id);

// Strings among the children become text nodes, so that nothing is ever read as markup.
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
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
  const cause = response ? `the server answered ${response.status}` : "the server is not answering";
  throw new Error(answer?.error?.message ?? cause);
}
