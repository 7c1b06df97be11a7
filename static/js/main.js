// Starts the page. This script runs in the head, so the theme and any forwarding come before the first paint.

/** @returns {Promise<void>} */
async function start() {
  if (isBundle) await openBundledPage();
  addEventListener("unhandledrejection", ({ reason }) => toast(`Something failed: ${reason?.message ?? reason}`));
  startThemeSwitch();
  startKeys();
  startNameCards();
  document.getElementById("search")?.addEventListener("submit", (event) => {
    event.preventDefault();
    const { value } = /** @type {HTMLInputElement} */ (all("#search input")[0]);
    location.assign(siteLink(`explore.html?${new URLSearchParams({ q: value })}`));
  });
  if (root.dataset.page === "source") await startSource();
  if (root.dataset.page === "explore") await startExplore();
  if (root.dataset.page === "function") await startFunction();
  root.dataset.ready = "";
}

root.classList.add("js");
applyTheme(saved.get("theme"));
if (root.dataset.page !== "source" || !forwardToPart()) addEventListener("DOMContentLoaded", start);
