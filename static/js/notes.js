// The rows under the lines of a source page. The page holds the most important of each line. Scripts draw the rest
// into the line's fold, and with filters on they draw all that pass in the same shape: a few in view, then a fold.

const FILTERED_FINDINGS_IN_VIEW = 8;
const FILTERED_REMARKS_IN_VIEW = 4;
const ROWS_IN_NEW_FOLD = 100;
const MOST_OFFERED_CONTEXTS = 500;

/** @type {WeakMap<Element, Row[]>} What passes the filters on a line, and is not in view. */
const filteredFolds = new WeakMap();

/**
 * @param {number} line
 * @returns {Promise<Row[]>} With their functions loaded.
 */
async function loadLineRows(line) {
  const rows = rowsOf(await loadRuns(line, line));
  await loadFunctionsOf(rows);
  return rows;
}

/** @returns {Promise<Run[]>} */
function loadPageRuns() {
  const first = Number(root.dataset.first);
  return loadRuns(first === 1 ? 0 : first, Number(root.dataset.last));
}

/**
 * Findings by rank, then remarks: the missed ones first, and what was superseded or is bookkeeping last.
 * @param {Row[]} rows
 * @returns {Row[]}
 */
function byImportance(rows) {
  /** @type {(row: Row) => number} */
  const section = ({ finding, type, flags }) => {
    if (finding) return finding.rank - meta.placeCount;
    if (type.bookkeeping) return 3;
    return flags & Flag.superseded ? 2 : Number(type.kind !== "missed");
  };
  return rows.sort((a, b) => section(a) - section(b) || b.heat - a.heat);
}

/**
 * @param {Row[]} rows
 * @returns {HTMLElement[]}
 */
function drawLineRows(rows) {
  // A search also looks at the advice, and the reader must see why a finding matched.
  const options = { withAdvice: Boolean(sourceQuery?.terms.length), context: sourceQuery?.context };
  return rows.map((row) => drawRow(row, options));
}

/**
 * @param {Element | null} line
 * @returns {HTMLElement | undefined} The notes as the page was written.
 */
function writtenNotes(line) {
  const next = line?.nextElementSibling;
  return next instanceof HTMLElement && next.matches(".notes") ? next : undefined;
}

/**
 * @param {Element | null} line
 * @returns {HTMLElement | undefined} The notes that the reader sees there.
 */
function notesUnder(line) {
  const written = writtenNotes(line);
  if (!sourceQuery) return written;
  const next = written?.nextElementSibling;
  return next instanceof HTMLElement && next.matches(".live") ? next : undefined;
}

/**
 * @param {Element} element A row, a fold or the notes of a line.
 * @returns {number}
 */
function lineNumberOf(element) {
  return Number(lineOfRow(element)?.id.slice(1));
}

/**
 * @param {Element} fold
 * @returns {Promise<Row[]>} All that belongs in it.
 */
async function rowsOfFold(fold) {
  const inView = new Set(all(":scope > .r", fold.parentElement ?? fold).map(handleOf));
  const rows = filteredFolds.get(fold) ?? byImportance(await loadLineRows(lineNumberOf(fold)));
  return rows.filter((row) => !inView.has(handleOf(row)));
}

/**
 * Replaces what a fold holds by rows from the data, in which each context has a row of its own.
 * @param {HTMLElement} fold
 * @param {number} [count]
 * @param {Row[]} [rows]
 * @returns {Promise<void>}
 */
async function fillFold(fold, count = ROWS_IN_NEW_FOLD, rows) {
  rows ??= await rowsOfFold(fold);
  const chosen = all(".chosen", fold).map(handleOf);
  // The data has no row for the way back from a library's line.
  fold.replaceChildren(fold.children[0], ...all("[data-k=traced]", fold));
  fold.classList.add("full");
  await drawInSteps(fold, rows, count, drawLineRows);
  all(".r", fold).forEach((row) => row.classList.toggle("chosen", chosen.includes(handleOf(row))));
}

/** Without scripts, the count of a line's rows that the page leaves out is plain text. */
function startLineFolds() {
  for (const count of all("#code .notes > .count")) {
    count.replaceWith(lazyFold(count.textContent ?? "", fillFold));
  }
  /** @param {Event} event */
  const offerTheRest = ({ target: fold }) => {
    if (!(fold instanceof HTMLElement) || !fold.matches(".notes > [open]:not(.full)") || foldFillers.has(fold)) return;
    const showAll = button(`Show all ${fold.children[0].textContent} in full`, () => fillFold(fold));
    all(":scope > .rest", fold)[0]?.remove();
    fold.append(make("p", { class: "rest" }, showAll));
  };
  byId("code").addEventListener("toggle", offerTheRest, true);
}

/**
 * @param {Row[]} rows All of one line that pass.
 * @returns {HTMLElement}
 */
function drawFilteredNotes(rows) {
  const findingCount = byImportance(rows).filter((row) => row.finding).length;
  const inView = Math.min(findingCount, FILTERED_FINDINGS_IN_VIEW) || FILTERED_REMARKS_IN_VIEW;
  const fold = rows.length > inView && lazyFold(String(rows.length - inView), fillFold);
  if (fold) filteredFolds.set(fold, rows.slice(inView));
  return make("div", { class: "notes live" }, ...drawLineRows(rows.slice(0, inView)), fold);
}

/** @type {Query | undefined} The filters that the page shows now, if any. */
let sourceQuery;
let appliedFilters = "";

/** @returns {Promise<void>} */
async function applySourceFilters() {
  const filters = activeFilters();
  /** @type {Run[]} */
  let runs = [];
  if (filters.size > 0) {
    runs = await loadPageRuns();
    const ids = meta.functionShards;
    await Promise.all([loadFunctions("functions", ids), filters.has("q") && loadFunctions("names", ids)]);
  }
  all("#code .stray").forEach((row) => row.remove());
  if (String(filters) !== String(activeFilters()) || String(filters) === appliedFilters) return;

  appliedFilters = String(filters);
  const query = (sourceQuery = filters.size > 0 ? new Query(sourceQuery) : undefined);
  const hits = runs.map((run) => ({ shard: run.shard, positions: query?.select(run) ?? [] }));
  const rows = hits.flatMap(({ shard, positions }) => positions.map((position) => readRow(shard, position)));
  all("#code .live").forEach((notes) => notes.remove());
  for (const [line, here] of Map.groupBy(rows, (row) => row.line)) {
    writtenNotes(document.getElementById(`L${line}`))?.after(drawFilteredNotes(here));
  }
  byId("code").classList.toggle("filtered", query !== undefined);
  byId("count").textContent = query ? `${new Groups(hits).describe()} on this page` : "";
  byId("everywhere").replaceChildren(
    query ? make("a", { href: siteLink(`explore.html?${filters}`) }, "In all files") : "",
  );
  dispatchEvent(new Event("noteschange"));
}

/** The filters offer what this page has: its passes, and its contexts, those with most rows first. */
async function offerPageFilters() {
  /** @type {[Set<number>, Map<number, number>]} */
  const [types, contexts] = [new Set(), new Map()];
  /** @type {(id: number) => unknown} */
  const count = (id) => contexts.set(id, (contexts.get(id) ?? 0) + 1);
  for (const { shard, start, end } of await loadPageRuns()) {
    for (let position = start; position < end; position++) {
      types.add(shard.cells[position * CELLS_PER_ROW + Cell.type]);
      shard.findings[position]?.types.forEach((type) => types.add(type));
      if (shard.findings.length) new Set(contextsOf(readRow(shard, position))).forEach(count);
      else count(shard.cells[position * CELLS_PER_ROW + Cell.context]);
    }
  }
  offerPasses(Array.from(types, (type) => meta.types[type]));
  await loadFunctions("functions", contexts.keys());
  const chosen = address().params.get("in");
  const offered = [...contexts].sort((a, b) => b[1] - a[1]).map(([id]) => id);
  const ids = offered.filter((id, rank) => rank < MOST_OFFERED_CONTEXTS || briefs[id][1] === chosen);
  // The chosen context may have no rows on this part of the file. With a filter on, all functions are loaded.
  const absent =
    chosen && !ids.some((id) => briefs[id][1] === chosen) ? briefs.findIndex((it) => it?.[1] === chosen) : -1;
  if (absent >= 0) ids.push(absent);
  await loadDistinctNames(ids);
  // A function and its clones share a hash, and so are one choice.
  const distinct = [...Map.groupBy(ids, (id) => briefs[id][1]).values()].map((alike) => Math.min(...alike));
  /** @type {[string, string][]} */
  const options = namesInMenu(distinct).map((name, at) => [briefs[distinct[at]][1], name]);
  offerOptions(
    "in",
    options.sort((a, b) => a[1].localeCompare(b[1])),
  );
}
