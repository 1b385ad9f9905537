// What the browser keeps over a reload. It may have no room, or be set to keep nothing.
import { byId } from "./common.js";

// What the browser refused, which then lasts as long as the page.
const unsaved = new Map();

export function load(key) {
  try {
    return unsaved.has(key) ? unsaved.get(key) : JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

// Saving null erases.
export function save(key, value) {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
  byId("unsaved").hidden = !unsaved.size;
}

export function storedKeys() {
  try {
    return Object.keys(localStorage);
  } catch {
    return [];
  }
}
