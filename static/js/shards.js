// Rows as the data holds them. A row is a finding or a remark, and `src/report/site/data/rows.rs` gives the layout.

/**
 * @typedef {{ advice: [label: string, text: string][], reason: string | null, explanation: string | null,
 *   topic: string, under: string }} Guidance `under` is the topic of the finding that leads its group.
 * @typedef {{ body: number, copy?: string, loop?: string }} CodeTarget
 * @typedef {object} Finding
 * @property {string} id As `optlens list --findings` gives it.
 * @property {number} rank
 * @property {number} group A finding and its related places have the same.
 * @property {Guidance} guidance
 * @property {number[]} missedIn
 * @property {number[]} doneIn
 * @property {string | null} change Since the baseline.
 * @property {number[]} types Of its remarks.
 * @property {CodeTarget | null} code
 */

/**
 * @typedef {{ size: number, cells: Int32Array, templates: string[], references: Uint32Array,
 *   functionOffsets: number[][], findings: Finding[] }} Shard Only a shard of findings has `findings`.
 * @typedef {{ shard: Shard, position: number, remark: number, type: TypeInfo, file: number, line: number,
 *   column: number, context: number, heat: number, flags: number, template: string, references: Uint32Array,
 *   functions: number[], finding: Finding | undefined }} Row
 * @typedef {{ shard: Shard, start: number, end: number }} Run
 * @typedef {{ shard: Shard, positions: number[] }} Hits
 */

const Cell = { remark: 0, type: 1, file: 2, line: 3, column: 4, context: 5, heat: 6, flags: 7, template: 8, refs: 9 };
const CELLS_PER_ROW = 10;
const Flag = {
  superseded: 1,
  finding: 2,
  done: 4,
  added: 8,
  removed: 16,
  leads: 32,
  advised: 64,
  own: 128,
  external: 256,
};
const Mark = { function: "\u0001", link: "\u0002" };
/** Heat is in thousandths of a percent, and -1 where unknown. */
const FULL_HEAT = 100_000;
/** @type {Series[]} */
const ALL_SERIES = ["findings", "remarks"];

/**
 * @param {Series} series
 * @param {number} number
 * @returns {Promise<Shard>}
 */
function loadRows(series, number) {
  return load(`${series}-${number}`, async (unpacked) => decodeRows(new Uint8Array(await unpacked.arrayBuffer())));
}

/**
 * @param {Uint8Array} bytes
 * @returns {Shard}
 */
function decodeRows(bytes) {
  let offset = bytes.indexOf("\n".charCodeAt(0)) + 1;
  /** @type {[number, number, string[], Guidance[], any[][]]} */
  const [size, referenceCount, templates, guidances, details] = JSON.parse(
    new TextDecoder().decode(bytes.subarray(0, offset)),
  );
  const next = () => {
    let bits = 0;
    for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
      byte = bytes[offset++];
      bits |= (byte & 0x7f) << shift;
    }
    return (bits >>> 1) ^ -(bits & 1);
  };
  const cells = new Int32Array(size * CELLS_PER_ROW);
  const references = new Uint32Array(referenceCount);
  for (let at = 0, start = 0; at < cells.length; at += CELLS_PER_ROW) {
    for (let cell = 0; cell < CELLS_PER_ROW; cell++) cells[at + cell] = next();
    if (at > 0) {
      cells[at + Cell.remark] += cells[at - CELLS_PER_ROW + Cell.remark];
      cells[at + Cell.line] += cells[at - CELLS_PER_ROW + Cell.line];
    }
    const end = start + cells[at + Cell.refs];
    cells[at + Cell.refs] = start;
    while (start < end) references[start++] = next();
  }
  const findings = details.map(([id, rank, group, guidance, missedIn, doneIn, change, types, code]) => {
    return { id, rank, group, guidance: guidances[guidance], missedIn, doneIn, change, types, code };
  });
  return { size, cells, templates, references, functionOffsets: [], findings };
}

/**
 * Which of a row's references are functions.
 * @param {Shard} shard
 * @param {number} template
 * @returns {number[]}
 */
function functionOffsets(shard, template) {
  if (!shard.functionOffsets[template]) {
    const [first, ...rest] = shard.templates[template].split(Mark.function);
    /** @type {(text: string) => number} */
    const placeCells = (text) => (3 * (text.split(Mark.link).length - 1)) / 2;
    let next = placeCells(first);
    shard.functionOffsets[template] = rest.map((text) => {
      const offset = next;
      next += 1 + placeCells(text);
      return offset;
    });
  }
  return shard.functionOffsets[template];
}

/**
 * @param {Shard} shard
 * @param {number} position
 * @returns {Row}
 */
function readRow(shard, position) {
  const cells = shard.cells.subarray(position * CELLS_PER_ROW);
  const references = shard.references.subarray(cells[Cell.refs]);
  return {
    shard,
    position,
    remark: cells[Cell.remark],
    type: meta.types[cells[Cell.type]],
    file: cells[Cell.file],
    line: cells[Cell.line] >>> 0,
    column: cells[Cell.column] >>> 0,
    context: cells[Cell.context],
    heat: cells[Cell.heat],
    flags: cells[Cell.flags],
    template: shard.templates[cells[Cell.template]],
    references,
    functions: [cells[Cell.context], ...functionOffsets(shard, cells[Cell.template]).map((at) => references[at])],
    finding: shard.findings[position],
  };
}

/**
 * @param {Row} row
 * @returns {number[]} The functions that the row's code ended up in.
 */
function contextsOf({ finding, context }) {
  return finding ? [...finding.missedIn, ...finding.doneIn] : [context];
}

/**
 * The rows of this page's file from line `first` to line `last`, findings first.
 * @param {number} first
 * @param {number} last
 * @param {Series[]} [wanted]
 * @returns {Promise<Run[]>}
 */
async function loadRuns(first, last, wanted = ALL_SERIES) {
  await loadMeta();
  const names = wanted.flatMap((series) =>
    shardsBetween(series, thisFile, first, last).map((number) => ({ series, number })),
  );
  const shards = await Promise.all(names.map(({ series, number }) => loadRows(series, number)));
  return shards.map((shard) => runBetween(shard, thisFile, first, last));
}

/**
 * @param {ArrayLike<number>} place A file and a line.
 * @param {number} file
 * @param {number} line
 * @returns {number}
 */
function comparePlace(place, file, line) {
  return place[0] - file || (place[1] >>> 0) - line;
}

/** @type {(series: Series, file: number, first: number, last: number) => number[]} */
const shardsBetween = (series, file, first, last) =>
  meta.shards[series].flatMap((span, number) =>
    comparePlace(span.first, file, last) <= 0 && comparePlace(span.last, file, first) >= 0 ? [number] : [],
  );

/** @type {(shard: Shard, file: number, first: number, last: number) => Run} */
const runBetween = (shard, file, first, last) => {
  /** @type {(line: number) => number} */
  const before = (line) =>
    partitionPoint(
      shard.size,
      (at) => comparePlace(shard.cells.subarray(at * CELLS_PER_ROW + Cell.file), file, line) < 0,
    );
  return { shard, start: before(first), end: before(last + 1) };
};

/**
 * @param {Run[]} runs
 * @returns {Row[]}
 */
function rowsOf(runs) {
  return runs.flatMap(({ shard, start, end }) =>
    Array.from({ length: end - start }, (_, at) => readRow(shard, start + at)),
  );
}
