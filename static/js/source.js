// Wires up a source page.

/** @returns {HTMLElement[]} The rows that a reader can see without opening anything. */
function visibleSourceRows() {
  const notes = sourceQuery ? ".live" : ".notes";
  return all(`#code ${notes} > .r, #code ${notes} > details[open] > .r`);
}

/**
 * The data tells which part has the next row that passes the filters, so the parts in between are not opened.
 * @param {number} direction
 * @returns {Promise<Address | undefined>}
 */
async function nextPartWithRows(direction) {
  const [first, last] = [root.dataset.first, root.dataset.last].map(Number);
  const [from, to] = direction > 0 ? [last + 1, 2 ** 32] : [1, first - 1];
  await loadMeta();
  const query = sourceQuery ?? new Query();
  const lines = [];
  for (const series of ALL_SERIES) {
    const numbers = shardsBetween(series, thisFile, from, to);
    for (const number of direction > 0 ? numbers : numbers.reverse()) {
      const shard = await loadRows(series, number);
      const nearest = query.select(runBetween(shard, thisFile, from, to)).at(direction > 0 ? 0 : -1);
      if (nearest === undefined) continue;
      lines.push(readRow(shard, nearest).line);
      break;
    }
  }
  if (!lines.length) return undefined;
  const part = partOf(direction > 0 ? Math.min(...lines) : Math.max(...lines));
  return { page: pageName(root.dataset.stem ?? "", part), params: activeFilters(), fragment: "" };
}

/** @param {MouseEvent} event */
function onCodeClick(event) {
  const number = eventTarget(event, "#code [id] > a:first-child");
  const row = eventTarget(event, ".r");
  if (number && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    chooseLine(Number(number.parentElement?.id.slice(1)), event.shiftKey);
  } else if (row && eventTarget(event, "a")) {
    // Back then returns to this row.
    if (isPlainClick(event) && !row.matches(".chosen")) markRow(row);
  } else if (row && !eventTarget(event, "summary") && getSelection()?.isCollapsed) {
    chooseRow(row);
  }
}

/** @returns {Promise<void>} */
async function startSource() {
  const code = byId("code");
  code.addEventListener("click", onCodeClick);
  code.addEventListener("mouseover", (event) => markColumns(eventTarget(event, ".r") ?? all(".r.chosen")[0] ?? null));
  // Shift-click would also select the text between the two lines.
  code.addEventListener("mousedown", (event) => event.shiftKey && eventTarget(event, "a") && event.preventDefault());
  byId("copy").addEventListener("click", () => copyLink());
  keyActions.c = () => copyLink();
  walks.rows = { items: visibleSourceRows, choose: chooseRow, nextPage: nextPartWithRows };
  describePlace = describeSourcePlace;
  takeLineInOtherPart();
  startLineFolds();
  watchFilters(refilterSource);
  startPane();
  await followAddressWith(showSourceAddress);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  startStrip();
  await offerPageFilters();
}
