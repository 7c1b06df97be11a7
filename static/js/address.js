// The page, query and fragment in the URL. A one-file report keeps all three after its own `#`.

/** @typedef {{ page: string, params: URLSearchParams, fragment: string }} Address */

const isBundle = "bundle" in root.dataset;

/** @returns {string} */
function readLocation() {
  if (!isBundle) return location.pathname.replace(/.*\//, "") + location.search + location.hash;
  const inner = location.hash.slice(1);
  // Mail and chat programs escape a second `#`. Within a query, `%23` is part of a search, unless a line follows it.
  return inner.includes("#") ? inner : inner.replace(/^([^?]*?)%23|%23(?=L\d+(?:-L?\d+)?$)/, "$1#");
}

/** Browsers drop changes of the URL that come very fast, so this copy is the one that counts. */
let currentAddress = readLocation();
/** Whether a one-file report is about to show another page. */
let isLeaving = false;
/** @type {(() => unknown)[]} */
const addressListeners = [];

/**
 * @param {string} text
 * @returns {Address} The page is empty where the text names none.
 */
function parseAddress(text) {
  const [, page, query, fragment] = /^([^?#]*)(?:\?([^#]*))?(?:#(.*))?/.exec(text) ?? [];
  return { page: page ?? "", params: new URLSearchParams(query), fragment: fragment ?? "" };
}

/** @returns {Address} */
function address() {
  const parsed = parseAddress(currentAddress);
  return { ...parsed, page: parsed.page || "index.html" };
}

/**
 * @param {Address} target
 * @returns {string}
 */
function spell({ page, params, fragment }) {
  const query = params.toString();
  const hasHash = fragment || (isBundle && query.includes("%23L"));
  return `${page}${query && "?"}${query}${hasHash ? "#" : ""}${fragment}`;
}

/**
 * What to put in an `href` for an address within the site.
 * @param {string} href
 * @returns {string}
 */
function siteLink(href) {
  if (!isBundle) return href;
  return `#${href.startsWith("#") ? address().page : ""}${href}`;
}

/**
 * Writes the current address into the browser's history.
 * @param {Place | null} place
 * @param {"push" | "replace"} how
 */
function writeHistory(place, how) {
  if (isLeaving) return;
  const url = isBundle ? siteLink(spell(address())) : location.pathname + spell({ ...address(), page: "" });
  try {
    history[how === "push" ? "pushState" : "replaceState"](place, "", url);
  } catch {
    // Too many changes in a short time. The next one writes the whole address again.
  }
}

/**
 * Changes the URL of this page without loading anything.
 * @param {Partial<Address>} changes
 * @param {"push" | "replace"} how
 */
function setAddress(changes, how) {
  const target = spell({ ...address(), ...changes });
  if (target === spell(address())) return;
  if (how === "push") rememberPlace();
  currentAddress = target;
  writeHistory(null, how);
  rememberPlaceSoon();
}

/**
 * Changes some of the query, and keeps the rest.
 * @param {Record<string, string | null>} changes `null` removes a name.
 * @param {"push" | "replace"} how
 * @param {string} [fragment]
 */
function setParams(changes, how, fragment = address().fragment) {
  const { params } = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) params.delete(name);
    else params.set(name, value);
  }
  setAddress({ params, fragment }, how);
}

/**
 * Goes to an address of the site, as a link does.
 * @param {Address} target
 */
function go(target) {
  if (target.page !== address().page) {
    rememberPlace();
    location.assign(siteLink(spell(target)));
    return;
  }
  setAddress(target, "push");
  writeHistory(null, "replace");
  announceAddress();
}

/**
 * Leaves for another page, which takes this one's entry in the history.
 * @param {Address} target
 */
function forwardTo(target) {
  isLeaving = true;
  location.replace(siteLink(spell(target)));
}

function announceAddress() {
  withdrawNotice("address");
  addressListeners.forEach((listener) => listener());
}

/**
 * Runs `listener` after Back, Forward or a link within the page.
 * @param {() => unknown} listener
 */
function onAddressChange(listener) {
  addressListeners.push(listener);
}

function watchAddress() {
  addEventListener("popstate", () => {
    const { page } = address();
    currentAddress = readLocation();
    if (address().page === page && !isLeaving) return announceAddress();
    // Loading afresh gives each page of a one-file report the clean start that it has in a folder.
    isLeaving = true;
    delete root.dataset.ready;
    setTimeout(() => location.reload());
  });
}

/**
 * @param {string} stem
 * @param {number} part From 0.
 * @returns {string}
 */
function pageName(stem, part) {
  return `${stem}${part > 0 ? `.part${part + 1}` : ""}.html`;
}
