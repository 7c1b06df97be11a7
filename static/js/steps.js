// Steps through the rows or lines of a page, and on through the other parts of a long file or list.

/**
 * @typedef {object} Walk
 * @property {() => HTMLElement[]} items
 * @property {(item: HTMLElement) => unknown} choose
 * @property {(direction: number) => Promise<Address | undefined> | Address | undefined} nextPage
 */

/** @type {Record<string, Walk | undefined>} Source pages have their own. */
const walks = {
  rows: {
    items: () => listItems().filter((item) => !item.closest("details:not([open]), [hidden]")),
    choose: chooseListItem,
    nextPage: neighbouringPage,
  },
};

/** @returns {HTMLElement[]} */
function listItems() {
  return all(".card, .r:not(.head), ol.hot > li, article, table:not(.code-change) > tbody > tr:not(.rest)");
}

/** @param {HTMLElement} item */
function chooseListItem(item) {
  all(".chosen").forEach((other) => other.classList.remove("chosen"));
  item.classList.add("chosen");
  placeLinkOf(item)?.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} item
 * @returns {HTMLElement | undefined} The link to what it is about.
 */
function placeLinkOf(item) {
  if (item.matches("article")) return undefined;
  return all(".where a, .r small a, .hot div > a:not([data-f]), td:first-child > a, td.place > a", item)[0];
}

/**
 * @param {number} direction
 * @returns {Address | undefined}
 */
function neighbouringPage(direction) {
  const link = all(`.pager:not([hidden]) > [rel=${direction > 0 ? "next" : "prev"}]`)[0];
  return link && targetOf(link);
}

/** @returns {{ top: number, bottom: number }} The part of the window that no bar or pane covers. */
function freeArea() {
  const bars = all(".sticky, .sticky h1").map((bar) => bar.getBoundingClientRect().bottom);
  const pane = all("#pane:not([hidden])")[0]?.getBoundingClientRect();
  return { top: Math.max(0, ...bars), bottom: pane && pane.left === 0 ? pane.top : innerHeight };
}

/**
 * @param {Element | undefined} element
 * @returns {boolean}
 */
function isInView(element) {
  const [box, { top, bottom }] = [element?.getBoundingClientRect(), freeArea()];
  return box !== undefined && box.bottom > top && box.top < bottom;
}

/**
 * Moves on from the chosen item, or from the viewport if that has scrolled away.
 * @param {HTMLElement[]} items
 * @param {number} direction
 * @returns {HTMLElement | undefined}
 */
function nextItem(items, direction) {
  const current = items.findIndex((item) => item.matches(".chosen"));
  if (isInView(items[current])) return items[current + direction];
  const { top, bottom } = freeArea();
  const line = all("#code [id].chosen").find(isInView);
  const start = line?.getBoundingClientRect().top ?? (direction > 0 ? top : bottom);
  const firstBelow = partitionPoint(items.length, (at) => items[at].getBoundingClientRect().top < start);
  return items[firstBelow + Math.min(direction, 0)];
}

/**
 * @param {string} name One of `walks`.
 * @param {number} direction
 * @param {boolean} [hasArrived] Whether the step began on another page.
 * @returns {Promise<void>}
 */
async function step(name, direction, hasArrived = false) {
  const walk = walks[name];
  if (!walk) return;
  const item = hasArrived ? walk.items().at(Math.min(direction, 0)) : nextItem(walk.items(), direction);
  if (item) {
    const chosen = walk.choose(item);
    item.scrollIntoView({ block: hasArrived ? "center" : "nearest" });
    // Blocks of lines that were never in sight have only a guessed height.
    if (hasArrived) holdAt(item, () => (freeArea().top + freeArea().bottom) / 2);
    if (name === "rows" && !item.contains(document.activeElement)) {
      item.tabIndex = -1;
      item.focus({ preventScroll: true });
    }
    await chosen;
    return;
  }
  const target = await walk.nextPage(direction);
  if (!target) return toast(`There is nothing further ${direction > 0 ? "down" : "up"}.`);
  target.params.delete("from");
  target.params.set("step", `${name}.${direction}`);
  if (isPaneOpen()) target.params.set("asm", "");
  (hasArrived ? forwardTo : go)({ ...target, fragment: "" });
}

/** @returns {Promise<void>} Ends the step that led to this page, if one did. */
async function continueWalk() {
  const [, name, direction] = /^(rows|code)\.(-?1)$/.exec(address().params.get("step") ?? "") ?? [];
  if (!name || isLeaving) return;
  setParams({ step: null }, "replace");
  await step(name, Number(direction), true);
}
