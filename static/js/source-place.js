// Makes a source page show what its address says, at the place where the reader left it.

/** The room above a linked line, for the code that leads up to it. */
const CONTEXT_HEIGHT = 100;

/** Counts the arrivals, so that a slow one gives way to a later one. */
let sourceTurn = 0;

/** @returns {HTMLElement | undefined} The last line that starts at or above the top of the window, or the first. */
function lineAtTop() {
  const { top } = freeArea();
  /** @type {(elements: HTMLElement[]) => HTMLElement | undefined} */
  const lastAbove = (elements) => {
    const below = partitionPoint(elements.length, (at) => elements[at].getBoundingClientRect().top <= top);
    return elements[Math.max(below - 1, 0)];
  };
  // Measuring a line lays out its whole block, so the block is found first.
  const block = lastAbove(all("#code > section"));
  return block && lastAbove(all(":scope > [id]", block));
}

/** @returns {Place} */
function describeSourcePlace() {
  const [line, row] = [lineAtTop(), all("#code .r.chosen")[0]];
  const isRowInView = isInView(row);
  const folds = all(`#code ${sourceQuery ? ".live" : ".notes"} > details[open]`);
  return {
    top: (isRowInView ? row : line)?.getBoundingClientRect().top ?? 0,
    line: Number(line?.id.slice(1)),
    row: row && [lineNumberOf(row), handleOf(row), isRowInView],
    folds: folds.map((fold) => [lineNumberOf(fold), Number(fold.dataset.shown ?? 0)]),
  };
}

/**
 * @param {Place} place
 * @returns {Promise<void>}
 */
async function reopenFolds({ folds }) {
  for (const [line, shown] of folds) {
    const fold = all(":scope > details", notesUnder(document.getElementById(`L${line}`)) ?? make("p"))[0];
    if (!fold) continue;
    await openFold(fold);
    if (shown > Number(fold.dataset.shown ?? 0)) await fillFold(fold, shown);
  }
}

/**
 * Shows a line with its row. Where the two are too far apart for that, the row wins.
 * @param {HTMLElement} line
 * @param {HTMLElement} [row]
 */
function scrollToChoice(line, row = line) {
  // The bar at the top has its final place only once the page is scrolled.
  line.scrollIntoView();
  holdAt(row, () => {
    const [{ top, bottom }, box] = [freeArea(), row.getBoundingClientRect()];
    const withLine = top + Math.min(CONTEXT_HEIGHT, (bottom - top) / 4) + box.top - line.getBoundingClientRect().top;
    return Math.max(top, Math.min(withLine, bottom - box.height - CONTEXT_HEIGHT / 2));
  });
}

/**
 * @param {Place | undefined} place
 * @param {HTMLElement} [row]
 */
function scrollToPlace(place, row) {
  const anchor = place && (place.row?.[2] && row ? row : document.getElementById(`L${place.line}`));
  const line = firstChosenLine();
  if (anchor) holdAt(anchor, () => place.top);
  else if (line) scrollToChoice(line, row);
  else scrollTo(0, 0);
}

/**
 * @param {Place | undefined} place
 * @returns {Promise<HTMLElement | undefined>}
 */
async function revealChoice(place) {
  if (place?.row) return revealRow(place.row[0], place.row[1]);
  const [key, line] = [address().params.get("r"), chosenLines()?.[0] ?? 0];
  const handle = key && (await handleForKey(line, key));
  return handle ? revealRow(line, handle) : undefined;
}

/**
 * Follows a finding that has moved, or says that what the address names is gone.
 * @param {number} turn
 * @param {URLSearchParams} params As the link had them, before the pane looked for its code on the old line.
 * @returns {Promise<void>}
 */
async function explainAbsence(turn, params) {
  const [key, line] = [address().params.get("r"), chosenLines()?.[0]];
  const movedTo = key ? await lineOfFinding(key) : undefined;
  if (turn !== sourceTurn) return;
  if (movedTo !== undefined && movedTo !== line) {
    setAddress({ params, fragment: `L${movedTo}` }, "replace");
    await showSourceAddress(undefined);
    if (line) notify("address", `This finding has moved from line ${line} to line ${movedTo}.`);
  } else if (key) {
    notify("address", "The finding or remark that this link names is not in this report any more.");
  } else if (line && !firstChosenLine()) {
    notify("address", `The link names line ${line}, which this file does not have.`);
  }
}

/**
 * @param {Place | undefined} place
 * @returns {Promise<void>}
 */
async function showSourceAddress(place) {
  const turn = ++sourceTurn;
  if (forwardToPart()) return;
  const { params } = address();
  if (params.has("asm") && !isPaneOpen() && !params.has("step")) notify("address", "This page has no machine code.");
  // The line comes into sight at once, and its rows when their data is there.
  const pane = showSelection();
  scrollToPlace(place);
  const untouched = interruptions;
  await applySourceFilters();
  if (place && turn === sourceTurn) await reopenFolds(place);
  const row = turn === sourceTurn ? await revealChoice(place) : undefined;
  if (row) await addAdvice(row);
  await pane;
  if (turn !== sourceTurn) return;
  if (row) {
    row.classList.add("chosen");
    markColumns(row);
    if (!address().params.has("r")) addressIsReady = nameRemark(row);
  }
  if (interruptions === untouched) scrollToPlace(place, row);
  if (!row) await explainAbsence(turn, params);
}

/** Rows come and go with the filters. The chosen row stays where it is, or else the line at the top of the window. */
async function refilterSource() {
  const turn = ++sourceTurn;
  const place = describeSourcePlace();
  const [line, wasScrolled] = [lineAtTop(), scrollY > 0];
  await applySourceFilters();
  const row = place.row && turn === sourceTurn ? await revealRow(place.row[0], place.row[1]) : undefined;
  if (turn !== sourceTurn) return;
  showSelection(row);
  const anchor = row && place.row?.[2] ? row : wasScrolled && line;
  if (anchor) holdAt(anchor, () => Math.max(place.top, freeArea().top));
}
