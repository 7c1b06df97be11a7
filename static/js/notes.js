// The remarks of a source page, drawn from the data: a crowded line in full, or only what passes the filters.

/** @typedef {{ shard: Shard, start: number, end: number }} Run */

const FILTERED_ROWS_PER_LINE = 4;
const FULL_ROWS_AT_FIRST = 100;

/**
 * The rows of this page's file from line `first` to line `last`.
 * @param {number} first
 * @param {number} last
 * @returns {Promise<Run[]>}
 */
async function loadRuns(first, last) {
  const file = Number(root.dataset.file);
  /** @type {(place: ArrayLike<number>, line: number) => number} */
  const compare = (place, line) => place[0] - file || (place[1] >>> 0) - line;
  const numbers = [...(await loadMeta()).remarkShards.entries()]
    .filter(([, span]) => compare(span.first, last) <= 0 && compare(span.last, first) >= 0)
    .map(([number]) => number);
  const shards = await Promise.all(numbers.map((number) => loadRows("remarks", number)));
  return shards.map((shard) => {
    /** @type {(line: number) => number} */
    const before = (line) =>
      partitionPoint(shard.size, (at) => compare(shard.cells.subarray(at * CELLS_PER_ROW + Cell.file), line) < 0);
    return { shard, start: before(first), end: before(last + 1) };
  });
}

/**
 * The first position from 0 to `size` that is not before the wanted one.
 * @param {number} size
 * @param {(position: number) => boolean} isBefore
 * @returns {number}
 */
function partitionPoint(size, isBefore) {
  let [low, high] = [0, size];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @returns {Promise<Run[]>} */
function loadPageRuns() {
  const first = Number(root.dataset.first);
  return loadRuns(first === 1 ? 0 : first, Number(root.dataset.last));
}

/**
 * @param {Run[]} runs
 * @returns {Row[]}
 */
function rowsOf(runs) {
  return runs.flatMap(({ shard, start, end }) =>
    Array.from({ length: end - start }, (_, at) => readRow(shard, start + at)),
  );
}

/**
 * @param {Row[]} rows
 * @returns {Row[]}
 */
function byImportance(rows) {
  /** @type {(row: Row) => number} */
  const section = (row) =>
    row.type.bookkeeping ? 3 : row.flags & Flag.superseded ? 2 : Number(row.type.kind !== "missed");
  return rows.sort((a, b) => section(a) - section(b) || b.heat - a.heat);
}

/**
 * @param {Row[]} rows
 * @returns {Promise<HTMLElement[]>}
 */
async function drawRows(rows) {
  await loadFunctionsOf(rows);
  return rows.map((row) => drawRow(row, false));
}

/**
 * @param {number} line
 * @returns {HTMLElement | undefined}
 */
function staticNotes(line) {
  const next = document.getElementById(`L${line}`)?.nextElementSibling;
  return next instanceof HTMLElement && next.matches(".notes:not(.live)") ? next : undefined;
}

/**
 * Puts every remark of a line in its fold, each context in a row of its own.
 * @param {number} line
 * @param {string} [firstKey] A row to put first.
 * @returns {Promise<HTMLElement | undefined>} That row.
 */
async function openInFull(line, firstKey) {
  const notes = staticNotes(line);
  if (!notes) return undefined;
  const rows = byImportance(rowsOf(await loadRuns(line, line)));
  if (firstKey) await loadFunctionsOf(rows);
  const wanted = firstKey ? rows.findIndex((row) => rowKey(row) === firstKey) : -1;
  if (wanted > 0) rows.unshift(...rows.splice(wanted, 1));
  const fold = make("details", { open: "", class: "full" }, make("summary", {}, String(rows.length)));
  await drawInSteps(fold, rows, FULL_ROWS_AT_FIRST, drawRows);
  all(":scope > details", notes)[0]?.remove();
  notes.append(fold);
  return wanted >= 0 ? all(".r", fold)[0] : undefined;
}

/** @type {Query | undefined} */
let sourceQuery;
let filterRun = 0;

/** @returns {Promise<void>} */
async function applySourceFilters() {
  const run = ++filterRun;
  const isFiltered = hasFilters();
  /** @type {[HTMLElement, HTMLElement][]} */
  const drawn = [];
  let count = 0;
  if (isFiltered) {
    const runs = await loadPageRuns();
    const ids = firstFunctionOfEachShard();
    await Promise.all([loadFunctions("functions", ids), address().params.get("q") && loadFunctions("names", ids)]);
    if (run !== filterRun) return;
    const query = (sourceQuery = new Query(sourceQuery));
    const rows = runs.flatMap(({ shard, start, end }) =>
      query.select(shard, start, end).map((at) => readRow(shard, at)),
    );
    count = rows.length;
    for (const [line, here] of Map.groupBy(rows, (row) => row.line)) {
      const [anchor, notes] = [staticNotes(line), make("div", { class: "notes live" })];
      await drawInSteps(notes, byImportance(here), FILTERED_ROWS_PER_LINE, drawRows);
      if (anchor) drawn.push([anchor, notes]);
    }
  }
  if (run !== filterRun) return;
  all("#code .live").forEach((notes) => notes.remove());
  drawn.forEach(([anchor, notes]) => anchor.after(notes));
  byId("code").classList.toggle("filtered", isFiltered);
  byId("count").textContent = isFiltered ? `${counted(count, "remark")} on this page` : "";
  const { params } = address();
  ["in", "r"].forEach((name) => params.delete(name));
  byId("everywhere").hidden = !params.get("q");
  byId("everywhere").setAttribute("href", siteLink(`explore.html?${params}`));
  dispatchEvent(new Event("noteschange"));
}

/** The filters offer what this page has: its passes, and its contexts, those with most remarks first. */
async function offerPageFilters() {
  const MOST_CONTEXTS = 500;
  /** @type {[Set<number>, Map<number, number>]} */
  const [types, contexts] = [new Set(), new Map()];
  for (const { shard, start, end } of await loadPageRuns()) {
    for (let at = start * CELLS_PER_ROW; at < end * CELLS_PER_ROW; at += CELLS_PER_ROW) {
      types.add(shard.cells[at + Cell.type]);
      contexts.set(shard.cells[at + Cell.context], (contexts.get(shard.cells[at + Cell.context]) ?? 0) + 1);
    }
  }
  offerPasses(Array.from(types, (type) => meta.types[type]));
  all("#filters [name=heat]")[0].hidden = !meta.hasHotness;
  await loadFunctions("functions", contexts.keys());
  const chosen = address().params.get("in");
  const offered = [...contexts]
    .sort((a, b) => b[1] - a[1])
    .filter(([id], rank) => rank < MOST_CONTEXTS || briefs[id][1] === chosen)
    .sort((a, b) => briefs[a[0]][0].localeCompare(briefs[b[0]][0]));
  offerOptions(
    "in",
    offered.map(([id, count]) => [briefs[id][1], `${briefs[id][0]} (${count})`]),
  );
}
