// What a link on a source page points at: a line, a range, or one remark.

/** @returns {[first: number, last: number] | undefined} */
function chosenLines() {
  const match = /^L(\d{1,10})(?:-L?(\d{1,10}))?$/.exec(address().fragment);
  if (!match) return undefined;
  const ends = [Number(match[1]), Number(match[2] ?? match[1])];
  return [Math.min(...ends), Math.max(...ends)];
}

/**
 * Goes to the part of a long file that holds the chosen line. It needs only the `<html>` tag.
 * @returns {boolean} Whether this page is being left.
 */
function forwardToPart() {
  const { stem = "", first, lines, linesPerPart, extraParts = "" } = root.dataset;
  const line = chosenLines()?.[0];
  if (line === undefined) return false;
  /** @type {(line: number) => number} */
  const partOf = (line) => Math.floor(Math.max(line - 1, 0) / Number(linesPerPart));
  const isExtra = extraParts.split(" ").includes(String(partOf(line)));
  const part = isExtra ? partOf(line) : partOf(Math.min(line, Number(lines)));
  if ([part, partOf(line)].includes(partOf(Number(first)))) return false;
  location.replace(siteLink(spell({ ...address(), page: pageName(stem, part) })));
  return true;
}

/** @param {HTMLElement} [row] */
function showSelection(row) {
  all("#code .chosen").forEach((element) => element.classList.remove("chosen"));
  const [first, last] = chosenLines() ?? [1, 0];
  const end = Math.min(last, Number(root.dataset.last));
  for (let line = first; line <= end && line <= first + 2000; line++) {
    document.getElementById(`L${line}`)?.classList.add("chosen");
  }
  row?.classList.add("chosen");
  markColumns(row ?? null);
  byId("chosen").hidden = first > last;
  const { sourceUrl } = root.dataset;
  byId("repository").hidden = !sourceUrl;
  if (sourceUrl) byId("repository").setAttribute("href", sourceUrl.replaceAll("{line}", String(first)));
}

/**
 * Brings the row that the URL names into sight, though it be folded, left out or filtered away.
 * @param {number} line
 * @param {string} key
 * @returns {Promise<HTMLElement | undefined>}
 */
async function revealRow(line, key) {
  const notes = staticNotes(line);
  if (!notes) return undefined;
  const [, column, ordinal = 0] = /^f(\d+)(?:\.(\d+))?$/.exec(key) ?? [];
  const finding = column && findingsAt(notes, column)[Number(ordinal)];
  const row = finding || (await openInFull(line, key));
  row?.closest("details")?.setAttribute("open", "");
  notes.classList.add("revealed");
  return row;
}

/**
 * @param {Element} notes
 * @param {string} column
 * @returns {HTMLElement[]}
 */
function findingsAt(notes, column) {
  return all(".f", notes).filter((row) => (row.dataset.c ?? "0") === column);
}

/** @returns {Promise<void>} */
async function followAddress() {
  if (forwardToPart()) return;
  const line = chosenLines()?.[0];
  const scroll = () => document.getElementById(`L${line}`)?.scrollIntoView();
  showSelection();
  scroll();
  const key = address().params.get("r");
  if (!key && !hasFilters() && !byId("code").matches(".filtered")) return;
  await applySourceFilters();
  if (key && line !== undefined) showSelection(await revealRow(line, key));
  scroll();
}

/**
 * @param {number} line
 * @param {boolean} extend
 */
function chooseLine(line, extend) {
  const from = (extend && chosenLines()?.[0]) || line;
  const { params } = address();
  params.delete("r");
  const [first, last] = [Math.min(from, line), Math.max(from, line)];
  setAddress({ params, fragment: first === last ? `L${line}` : `L${first}-L${last}` }, "push");
  showSelection();
}

/** @type {Promise<unknown>} Settles once the URL names the chosen row. */
let addressIsReady = Promise.resolve();

/** @param {HTMLElement} row */
function chooseRow(row) {
  const line = Number(lineOfRow(row)?.id.slice(1));
  const { params } = address();
  params.delete("r");
  setAddress({ params, fragment: `L${line}` }, "replace");
  showSelection(row);
  addressIsReady = keyOfElement(row, line).then((key) => {
    params.set("r", key);
    if (row.matches(".chosen")) setAddress({ params }, "replace");
  });
}

/**
 * @param {HTMLElement} row
 * @param {number} line
 * @returns {Promise<string>}
 */
async function keyOfElement(row, line) {
  if (row.matches(".f")) {
    const ordinal = findingsAt(row.closest(".notes") ?? row, row.dataset.c ?? "0").indexOf(row);
    return `f${row.dataset.c ?? 0}${ordinal > 0 ? `.${ordinal}` : ""}`;
  }
  const rows = rowsOf(await loadRuns(line, line)).filter(({ remark }) => remark === Number(row.dataset.r));
  await loadFunctionsOf(rows);
  return rows.map(rowKey).join();
}

/** @returns {Promise<void>} */
async function copyLink() {
  await addressIsReady;
  try {
    await navigator.clipboard.writeText(location.href);
    toast("Link copied");
  } catch {
    // Pages served over plain HTTP have no clipboard.
    toast("The browser allows no copying here. The link is in the address bar.");
  }
}
