// The page, query and fragment in the URL. A one-file report keeps all three after its own `#`.

/** @typedef {{ page: string, params: URLSearchParams, fragment: string }} Address */

const isBundle = "bundle" in root.dataset;

/** @returns {Address} */
function address() {
  const inner = location.hash.slice(1).replace("%23", "#");
  const whole = isBundle ? inner : location.pathname.replace(/.*\//, "") + location.search + location.hash;
  const [, page, query, fragment] = /^([^?#]*)(?:\?([^#]*))?(?:#(.*))?/.exec(whole) ?? [];
  return { page: page || "index.html", params: new URLSearchParams(query), fragment: fragment ?? "" };
}

/**
 * @param {Address} target
 * @returns {string}
 */
function spell({ page, params, fragment }) {
  const query = params.toString();
  return `${page}${query && "?"}${query}${fragment && "#"}${fragment}`;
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
 * Changes the URL of this page without loading anything.
 * @param {Partial<Address>} changes
 * @param {"push" | "replace"} how
 */
function setAddress(changes, how) {
  const target = { ...address(), ...changes };
  if (spell(target) === spell(address())) return;
  const url = isBundle ? siteLink(spell(target)) : location.pathname + spell({ ...target, page: "" });
  history[how === "push" ? "pushState" : "replaceState"](null, "", url);
}

/**
 * Runs `listener` after Back, Forward or a link within the page.
 * @param {() => unknown} listener
 */
function onAddressChange(listener) {
  const page = address().page;
  addEventListener("popstate", () => address().page === page && listener());
}

/**
 * @param {string} stem
 * @param {number} part From 0.
 * @returns {string}
 */
function pageName(stem, part) {
  return `${stem}${part > 0 ? `.part${part + 1}` : ""}.html`;
}
