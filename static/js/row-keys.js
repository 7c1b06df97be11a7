// What a link calls a row: the `r` of its address. People share these, so a key must keep its meaning.
//
// A finding's key is its id. A remark's is `r` and a hash, with `.1`, `.2` and so on for its twins on the same line.

/**
 * It holds nothing that changes when the same source is built again. The row's functions must be in `briefs`.
 * @param {Row} row
 * @returns {string}
 */
function remarkHash(row) {
  const links = row.template.split(Mark.link).length >> 1;
  const places = row.functions.length > 1 ? [] : row.references.subarray(0, links * 3).filter((_, at) => at % 3 > 0);
  const functions = row.functions.map((id) => briefs[id][1]);
  return `r${hashOf([row.type.pass, row.type.name, row.column, row.template, ...functions, ...places].join())}`;
}

/**
 * FNV-1a, in letters and digits.
 * @param {string} text
 * @returns {string}
 */
function hashOf(text) {
  let hash = 0x811c9dc5;
  for (const char of text) hash = Math.imul(hash ^ char.charCodeAt(0), 0x01000193);
  return (hash >>> 0).toString(36);
}

/**
 * The functions of all rows of the line must be in `briefs`.
 * @param {Row} row
 * @returns {string}
 */
function rowKey(row) {
  if (row.finding) return row.finding.id;
  const { shard, position } = row;
  /** @type {(other: number, cell: number) => boolean} */
  const shares = (other, cell) =>
    shard.cells[other * CELLS_PER_ROW + cell] === shard.cells[position * CELLS_PER_ROW + cell];
  const hash = remarkHash(row);
  let twins = 0;
  for (let other = position - 1; other >= 0 && shares(other, Cell.line) && shares(other, Cell.file); other--) {
    const isAlike = shares(other, Cell.template) && shares(other, Cell.context) && shares(other, Cell.column);
    if (isAlike && remarkHash(readRow(shard, other)) === hash) twins++;
  }
  return twins > 0 ? `${hash}.${twins}` : hash;
}

/**
 * @param {Row} row
 * @param {string} key
 * @returns {boolean}
 */
function hasKey(row, key) {
  if (row.finding) return row.finding.id === key;
  return key.startsWith("r") && key.startsWith(remarkHash(row)) && rowKey(row) === key;
}

/**
 * Names a row within its line, in one build. Unlike a remark's key, it is known without loading any data.
 * @param {Row | HTMLElement} row
 * @returns {string}
 */
function handleOf(row) {
  if (row instanceof HTMLElement) return row.dataset.k ?? `n${row.dataset.r}`;
  return row.finding?.id ?? `n${row.remark}`;
}
