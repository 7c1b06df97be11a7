// Brings the row that a link names onto a source page, though it be folded, left out or filtered away.

/** A row further down its fold than this is drawn first instead. */
const MOST_ROWS_ABOVE = 1000;

/**
 * @param {HTMLElement | undefined} notes
 * @param {string} handle
 * @returns {HTMLElement | undefined} With its fold open.
 */
function drawnRow(notes, handle) {
  const row = notes && all(".r", notes).find((element) => handleOf(element) === handle);
  row?.closest("details")?.toggleAttribute("open", true);
  return row;
}

/**
 * @param {number} line
 * @param {string} key
 * @returns {Promise<string | undefined>} The handle of the row of that line that has the key.
 */
async function handleForKey(line, key) {
  const written = all(".r[data-k]", writtenNotes(document.getElementById(`L${line}`)) ?? make("p"));
  if (written.some((row) => row.dataset.k === key)) return key;
  const rows = byImportance(await loadLineRows(line));
  return rows.filter((row) => hasKey(row, key)).map(handleOf)[0];
}

/**
 * @param {number} number The line.
 * @param {string} handle
 * @returns {Promise<HTMLElement | undefined>}
 */
async function revealRow(number, handle) {
  const line = document.getElementById(`L${number}`);
  const notes = notesUnder(line);
  const drawn = drawnRow(notes, handle);
  if (drawn) return drawn;

  const fold = notes && all(":scope > details", notes)[0];
  const folded = fold ? await rowsOfFold(fold) : [];
  const position = folded.findIndex((row) => handleOf(row) === handle);
  if (fold && position >= 0) {
    const isFar = position > MOST_ROWS_ABOVE;
    if (isFar) folded.unshift(...folded.splice(position, 1));
    await openFold(fold);
    await fillFold(fold, ROWS_IN_NEW_FOLD + (isFar ? 0 : position), folded);
    return drawnRow(notes, handle);
  }

  const row = (await loadLineRows(number)).find((other) => handleOf(other) === handle);
  if (!row) return undefined;
  const stray = drawRow(row, { heading: make("mark", {}, "outside the filters") });
  stray.classList.add("stray");
  if (notes) notes.prepend(stray);
  else writtenNotes(line)?.after(make("div", { class: "notes live" }, stray));
  return stray;
}

/**
 * A finding keeps its id when an edit moves it to another line.
 * @param {string} id
 * @returns {Promise<number | undefined>}
 */
async function lineOfFinding(id) {
  for (const { shard, start, end } of await loadRuns(0, 2 ** 32, ["findings"])) {
    const offset = shard.findings.slice(start, end).findIndex((finding) => finding.id === id);
    if (offset >= 0) return readRow(shard, start + offset).line;
  }
  return undefined;
}

/**
 * The page gives advice only where it is most likely to be wanted. A chosen finding always gets its own.
 * @param {HTMLElement} element
 * @returns {Promise<void>}
 */
async function addAdvice(element) {
  if (!element.matches(".f.missed") || element.querySelector(".advice")) return;
  const line = lineNumberOf(element);
  const rows = rowsOf(await loadRuns(line, line, ["findings"]));
  const row = rows.find((other) => handleOf(other) === handleOf(element));
  if (row && !element.querySelector(".advice")) element.children[2].append(...drawAdvice(row));
}
