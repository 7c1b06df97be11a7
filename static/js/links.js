// Links within the site: which of them need scripts, and what they carry along from the current address.

const SITE_LINK = /^(#|[\w.+-]+\.html($|[?#]))/;

/** @type {WeakMap<Element, string>} Each link's target before anything was added to it. */
const plainTargets = new WeakMap();

/**
 * Makes the links of written HTML work. One to a page that needs scripts is plain text until now.
 * @param {ParentNode} within
 */
function adoptLinks(within) {
  for (const link of all(isBundle ? "a[href], a[data-href]" : "a[data-href]", within)) {
    const href = link.dataset.href ?? link.getAttribute("href") ?? "";
    if (SITE_LINK.test(href)) link.setAttribute("href", siteLink(href));
  }
}

/**
 * @param {HTMLElement} link
 * @returns {Address | undefined} Nothing for a link that leaves the site.
 */
function targetOf(link) {
  const href = plainTargets.get(link) ?? link.getAttribute("href") ?? "";
  if (!SITE_LINK.test(href)) return undefined;
  plainTargets.set(link, href);
  const target = parseAddress(isBundle ? href.slice(1) : href);
  target.page ||= address().page;
  if (link.dataset.k) target.params.set("r", link.dataset.k);
  if (root.dataset.page === "source") carryView(link, target);
  return target;
}

/**
 * The filters hold throughout a file and on to the next, and the machine code stays open within a page.
 * The chosen row is never carried along.
 * @param {HTMLElement} link
 * @param {Address} target
 */
function carryView(link, target) {
  const { page, params } = address();
  const isThisFile = target.page.replace(/(\.part\d+)?\.html$/, "") === root.dataset.stem;
  if (!isThisFile && !link.closest(".neighbours")) return;
  const filters = filterNames().filter((name) => isThisFile || name !== "in");
  for (const name of target.page === page ? [...filters, "syntax"] : filters) {
    const value = params.get(name);
    if (value !== null && !target.params.has(name)) target.params.set(name, value);
  }
  if (target.page === page && params.has("asm") && !target.params.has("asm")) target.params.set("asm", "");
  if (link.closest(".pager")) carryLines(target);
}

/**
 * @param {MouseEvent} event
 * @returns {boolean} Whether a click on a link would open it in this tab.
 */
function isPlainClick(event) {
  return !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
}

function startLinks() {
  /** @param {Event} event */
  const completeLink = (event) => {
    const link = eventTarget(event, "a[href]");
    const target = link && targetOf(link);
    if (target) link.setAttribute("href", siteLink(spell(target)));
  };
  // This comes before anything can be done with a link, such as copying it or opening it in a new tab.
  for (const name of ["mouseover", "pointerdown", "focusin", "click"]) addEventListener(name, completeLink, true);

  document.addEventListener("click", (event) => {
    const link = eventTarget(event, "a[href]");
    if (!link || event.defaultPrevented || !isPlainClick(event)) return;
    const target = targetOf(link);
    if (!target) return rememberPlace();
    event.preventDefault();
    go(target);
  });
  document.getElementById("search")?.addEventListener("submit", (event) => {
    event.preventDefault();
    const { value } = /** @type {HTMLInputElement} */ (all("#search input")[0]);
    go({ page: "explore.html", params: new URLSearchParams({ q: value }), fragment: "" });
  });
}
