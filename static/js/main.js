// Starts the page. This script runs in the head, so the theme and any forwarding come before the first paint.

/** @returns {Promise<void>} */
async function start() {
  if ((isBundle || "packed" in root.dataset) && !(await unpackPage())) return;
  addEventListener("unhandledrejection", ({ reason }) => toast(`Something failed: ${reason?.message ?? reason}`));
  adoptLinks(document);
  watchPlace();
  startLinks();
  startFolds();
  startThemeSwitch();
  startKeys();
  startNameCards();
  if (root.dataset.page === "source") await startSource();
  else if (root.dataset.page === "explore") await startExplore();
  else if (root.dataset.page === "function") await startFunction();
  else if (document.getElementById("table")) await startTable();
  else await followAddressWith(returnToListPlace);
  await continueWalk();
  if (!isLeaving) root.dataset.ready = "";
}

root.classList.add("js");
applyTheme(saved.get("theme"));
watchAddress();
if (root.dataset.page !== "source" || !forwardToPart()) addEventListener("DOMContentLoaded", start);
