// Small helpers for the page. Everything that scripts draw goes through `make`, so text stays text.

/** @typedef {Node | string | null | undefined | false} Child */

const root = document.documentElement;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | undefined>} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * An element that the page's template is known to have.
 * @param {string} id
 * @returns {HTMLElement}
 */
function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`this page has no #${id}`);
  return element;
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement[]}
 */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
function eventTarget(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * @param {string} label
 * @param {() => unknown} action
 * @returns {HTMLButtonElement}
 */
function button(label, action) {
  const element = make("button", { type: "button" }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * Draws `step` items into `parent`, then a button for the next ones.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {number} step
 * @param {(items: Item[]) => Promise<HTMLElement[]>} draw
 * @returns {Promise<void>}
 */
async function drawInSteps(parent, items, step, draw) {
  parent.append(...(await draw(items.slice(0, step))));
  if (items.length <= step) return;
  const more = make(parent.tagName === "UL" ? "li" : "p", { class: "rest" });
  const drawMore = () => {
    more.remove();
    return drawInSteps(parent, items.slice(step), Math.max(step, 200), draw);
  };
  more.append(button(`Show more (${grouped(items.length - step)} left)`, drawMore));
  parent.append(more);
}

/**
 * @param {number} number
 * @returns {string}
 */
function grouped(number) {
  return number.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

let toastTimer = 0;

/** @param {string} text */
function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), 4000);
}

/** Browsers may refuse storage, on local files above all. */
const saved = {
  /** @type {(key: string) => string | null} */
  get(key) {
    try {
      return localStorage.getItem(`optlens-${key}`);
    } catch {
      return null;
    }
  },
  /** @type {(key: string, value: string) => void} */
  set(key, value) {
    try {
      localStorage.setItem(`optlens-${key}`, value);
    } catch {
      // The choice then lasts for this page only.
    }
  },
};
