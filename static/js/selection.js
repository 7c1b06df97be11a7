// What a link on a source page points at: a line, a range, or one row.

/** The parts of an address that belong to the chosen line. */
const NOTHING_CHOSEN = { r: null, at: null, copy: null, loop: null };

/** @type {number | undefined} The line that was chosen in the part that the reader came from. */
let lineInOtherPart;

/** @returns {[first: number, last: number] | undefined} */
function chosenLines() {
  const match = /^L(\d{1,10})(?:-L?(\d{1,10}))?$/.exec(address().fragment);
  if (!match) return undefined;
  const ends = [Number(match[1]), Number(match[2] ?? match[1])];
  return [Math.min(...ends), Math.max(...ends)];
}

/** @returns {[first: number, last: number] | undefined} Those that this part of the file has. */
function chosenLinesInPart() {
  const lines = chosenLines();
  const [first, last] = [root.dataset.first, root.dataset.last].map(Number);
  return lines && [lines[0] && Math.max(lines[0], first), Math.min(lines[1], last)];
}

/** @returns {HTMLElement | null} */
function firstChosenLine() {
  return document.getElementById(`L${chosenLinesInPart()?.[0]}`);
}

/**
 * @param {number} line
 * @returns {number} From 0.
 */
function partOf(line) {
  return Math.floor(Math.max(line - 1, 0) / Number(root.dataset.linesPerPart));
}

/**
 * Goes to the part of a long file that holds the chosen line. It needs only the `<html>` tag.
 * @returns {boolean} Whether this page is being left.
 */
function forwardToPart() {
  const { stem = "", first, lines, extraParts = "" } = root.dataset;
  const [line, last] = chosenLines() ?? [];
  if (line === undefined || last === undefined) return false;
  const isExtra = extraParts.split(" ").includes(String(partOf(line)));
  const [part, here] = [isExtra ? partOf(line) : partOf(Math.min(line, Number(lines))), partOf(Number(first))];
  if (part === here || (partOf(line) <= here && here <= partOf(last))) return false;
  forwardTo({ ...address(), page: pageName(stem, part) });
  return true;
}

/**
 * A range goes on in each part that it reaches. Any other part learns where a shift-click would start one.
 * @param {Address} target Another part of this file.
 */
function carryLines(target) {
  const [first, last] = chosenLines() ?? [];
  const part = Number(/\.part(\d+)\.html$/.exec(target.page)?.[1] ?? 1) - 1;
  const from = first ?? lineInOtherPart;
  if (first && last && partOf(first) <= part && part <= partOf(last)) {
    target.fragment = address().fragment;
    if (isPaneOpen()) target.params.set("asm", "");
  } else if (from) {
    target.params.set("from", String(from));
  }
}

/** The line is no part of what the page shows, so it leaves the address. */
function takeLineInOtherPart() {
  lineInOtherPart = parseInt(address().params.get("from") ?? "") || undefined;
  setParams({ from: null }, "replace");
}

/**
 * @param {number} first
 * @param {number} last
 */
function linkToRestOfRange(first, last) {
  /** @type {(direction: number, text: string) => Child} */
  const link = (direction, text) => {
    const target = neighbouringPage(direction);
    return target && make("a", { href: siteLink(spell(target)) }, text);
  };
  const earlier = first > 0 && first < Number(root.dataset.first) && link(-1, `← From line ${first}`);
  const later = last > Number(root.dataset.last) && link(1, `On to line ${last} →`);
  byId("rest-of-range").replaceChildren(first < last ? make("span", {}, earlier, " ", later) : "");
}

/**
 * @param {HTMLElement} [row]
 * @returns {Promise<void>} Settles once the machine code beside the lines is drawn too.
 */
function showSelection(row) {
  all("#code .chosen").forEach((element) => element.classList.remove("chosen"));
  const [first, last] = chosenLines() ?? [1, 0];
  const [start, end] = chosenLinesInPart() ?? [1, 0];
  for (let line = start; line <= end; line++) document.getElementById(`L${line}`)?.classList.add("chosen");
  row?.classList.add("chosen");
  if (row) addAdvice(row);
  markColumns(row ?? null);
  byId("chosen").hidden = first > last;
  linkToRestOfRange(first, last);
  const { sourceUrl } = root.dataset;
  byId("repository").hidden = !sourceUrl;
  if (sourceUrl) byId("repository").setAttribute("href", sourceUrl.replaceAll("{line}", String(first)));
  return updatePane();
}

/**
 * Takes all that belongs to the chosen line out of the address. An open pane then finds the new choice's code.
 * @param {Record<string, string | null>} changes
 * @param {"push" | "replace"} how
 * @param {string} fragment
 */
function changeChoice(changes, how, fragment) {
  setParams({ ...NOTHING_CHOSEN, asm: isPaneOpen() ? "" : null, ...changes }, how, fragment);
  withdrawNotice("address");
}

/**
 * @param {number} line
 * @param {boolean} extend
 */
function chooseLine(line, extend) {
  const from = (extend && (chosenLines()?.[0] ?? lineInOtherPart)) || line;
  const [first, last] = [Math.min(from, line), Math.max(from, line)];
  changeChoice({}, "push", first === last ? `L${line}` : `L${first}-L${last}`);
  showSelection();
}

/** @type {Promise<unknown>} Settles once the URL names the chosen row. */
let addressIsReady = Promise.resolve();

/**
 * Chooses a row at once. A remark's key needs the data, so the address names only its line.
 * @param {HTMLElement} row
 */
function markRow(row) {
  changeChoice({ r: row.dataset.k ?? null }, "replace", `L${lineNumberOf(row)}`);
  showSelection(row);
}

/** @param {HTMLElement} row */
function chooseRow(row) {
  markRow(row);
  addressIsReady = nameRemark(row);
}

/**
 * @param {HTMLElement} element
 * @returns {Promise<void>}
 */
async function nameRemark(element) {
  if (element.dataset.k) return;
  const row = (await loadLineRows(lineNumberOf(element))).find((other) => handleOf(other) === handleOf(element));
  if (row && element.matches(".chosen")) setParams({ r: rowKey(row) }, "replace");
}

/**
 * @param {string} [url] By default this page's address.
 * @returns {Promise<void>}
 */
async function copyLink(url) {
  await addressIsReady;
  rememberPlace();
  try {
    await navigator.clipboard.writeText(url ?? location.href);
    toast("Link copied");
  } catch {
    // Pages served over plain HTTP have no clipboard.
    toast(`The browser allows no copying here. The link is ${url ?? "in the address bar."}`);
  }
}
