// Wires up a source page.

/** @returns {HTMLElement[]} The rows that a reader can see without opening anything. */
function visibleSourceRows() {
  const notes = byId("code").matches(".filtered") ? ":is(.live, .revealed)" : ".notes";
  return all(`#code ${notes} > .r, #code ${notes} > details[open] > .r`);
}

/** @param {MouseEvent} event */
function onCodeClick(event) {
  const number = eventTarget(event, "#code [id] > a:first-child");
  const row = eventTarget(event, ".r");
  if (number && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    chooseLine(Number(number.textContent), event.shiftKey);
  } else if (row && !eventTarget(event, "a, summary") && getSelection()?.isCollapsed) {
    chooseRow(row);
  }
}

/**
 * The page holds only some of a crowded line's rows, with contexts merged. An open fold offers the rest.
 * @param {Event} event
 */
function onFoldToggle({ target }) {
  if (!(target instanceof HTMLDetailsElement) || !target.matches(".notes > details[open]:not(.full)")) return;
  const open = () => openInFull(Number(lineOfRow(target)?.id.slice(1)));
  if (!target.querySelector(".r")) {
    open();
    return;
  }
  const label = `Show all ${target.firstElementChild?.textContent} in full`;
  all(":scope > .rest", target)[0]?.remove();
  target.append(make("p", { class: "rest" }, button(label, open)));
}

/** @returns {Promise<void>} */
async function startSource() {
  const code = byId("code");
  code.addEventListener("click", onCodeClick);
  code.addEventListener("toggle", onFoldToggle, true);
  code.addEventListener("mouseover", (event) => markColumns(eventTarget(event, ".r") ?? all(".r.chosen")[0] ?? null));
  // Shift-click would also select the text between the two lines.
  code.addEventListener("mousedown", (event) => event.shiftKey && eventTarget(event, "a") && event.preventDefault());
  byId("copy").addEventListener("click", copyLink);
  keyActions.j = () => stepThrough(visibleSourceRows(), 1, chooseRow);
  keyActions.k = () => stepThrough(visibleSourceRows(), -1, chooseRow);
  watchFilters(() => {
    all(".revealed").forEach((notes) => notes.classList.remove("revealed"));
    return applySourceFilters();
  });
  onAddressChange(followAddress);
  await followAddress();
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  startStrip();
  await offerPageFilters();
}
