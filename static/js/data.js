// Loads the shards that `src/site/data` writes. They come as classic scripts, because `fetch` fails on `file://`.

/**
 * @typedef {{ name: string, external: boolean, stem: string | null, linesPerPart: number | null }} FileInfo
 * @typedef {{ kind: string, pass: string, name: string, topic: string, bookkeeping: boolean,
 *   explanation: string | null }} TypeInfo
 * @typedef {{ files: FileInfo[], types: TypeInfo[], remarkShards: { first: number[], last: number[] }[],
 *   findingShards: number, functionCount: number, functionsPerShard: number, hasHotness: boolean,
 *   observations: [description: string, advice: string][] }} Meta
 * @typedef {[name: string, hash: string, file: number, line: number]} Brief
 * @typedef {[full: string, symbol: string]} LongNames
 * @typedef {{ size: number, cells: Int32Array, templates: string[], references: Uint32Array,
 *   functionOffsets: number[][] }} Shard
 * @typedef {{ remark: number, type: TypeInfo, file: number, line: number, column: number, context: number,
 *   heat: number, flags: number, template: string, references: Uint32Array, functions: number[] }} Row
 */

const Cell = { remark: 0, type: 1, file: 2, line: 3, column: 4, context: 5, heat: 6, flags: 7, template: 8, refs: 9 };
const CELLS_PER_ROW = 10;
const Flag = { superseded: 1, finding: 2, done: 4, added: 8, removed: 16 };
const Mark = { function: "\u0001", link: "\u0002", advice: "\u0003" };
/** Heat is in thousandths of a percent of the hottest remark, and -1 where unknown. */
const FULL_HEAT = 100_000;

/** @type {Meta} */
let meta;
/** @type {Brief[]} */
const briefs = [];
/** @type {LongNames[]} */
const longNames = [];
/** @type {Map<string, Promise<any>>} */
const loads = new Map();
/** @type {Map<string, (packed: string) => void>} */
const deliveries = new Map();

/** @type {(name: string, packed: string) => void} */
const optlensData = (name, packed) => deliveries.get(name)?.(packed);
Object.assign(globalThis, { optlensData });

/**
 * @param {string} packed
 * @returns {Response}
 */
function unpack(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  writer.write(bytes);
  writer.close();
  return new Response(stream.readable);
}

/**
 * @param {string} name
 * @returns {Promise<string>}
 */
function fetchPacked(name) {
  if (isBundle) return Promise.resolve(byId(`packed-${name}`).textContent ?? "");
  return new Promise((resolve, reject) => {
    const script = make("script", { src: `data-${name}.js?${root.dataset.stamp}` });
    deliveries.set(name, resolve);
    script.addEventListener("load", () => script.remove());
    script.addEventListener("error", () => reject(new Error(`data-${name}.js is missing from this report`)));
    document.head.append(script);
  });
}

/**
 * Loads and prepares a shard once.
 * @template Result
 * @param {string} name
 * @param {(unpacked: Response) => Promise<Result>} prepare
 * @returns {Promise<Result>}
 */
function load(name, prepare) {
  if (!loads.has(name)) loads.set(name, fetchPacked(name).then(unpack).then(prepare));
  return /** @type {Promise<Result>} */ (loads.get(name));
}

/** @returns {Promise<Meta>} */
function loadMeta() {
  return load("meta", async (unpacked) => {
    meta = await unpacked.json();
    briefs.length = longNames.length = meta.functionCount;
    return meta;
  });
}

/**
 * @param {"remarks" | "findings"} series
 * @param {number} number
 * @returns {Promise<Shard>}
 */
function loadRows(series, number) {
  return load(`${series}-${number}`, async (unpacked) => decodeRows(new Uint8Array(await unpacked.arrayBuffer())));
}

/**
 * `src/site/data/rows.rs` gives the layout.
 * @param {Uint8Array} bytes
 * @returns {Shard}
 */
function decodeRows(bytes) {
  let offset = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const [size, referenceCount, templates] = JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset)));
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
  return { size, cells, templates, references, functionOffsets: [] };
}

/**
 * Fills `briefs` or `longNames` for these functions.
 * @param {"functions" | "names"} series
 * @param {Iterable<number>} ids
 * @returns {Promise<unknown>}
 */
function loadFunctions(series, ids) {
  /** @type {unknown[]} */
  const table = series === "functions" ? briefs : longNames;
  const numbers = new Set(Array.from(ids, (id) => Math.floor(id / meta.functionsPerShard)));
  /** @type {(number: number) => Promise<void>} */
  const loadShard = (number) =>
    load(`${series}-${number}`, async (unpacked) => {
      /** @type {unknown[]} */
      const items = await unpacked.json();
      items.forEach((item, offset) => (table[number * meta.functionsPerShard + offset] = item));
    });
  return Promise.all([...numbers].map(loadShard));
}

/** @returns {number[]} One function from each shard. */
function firstFunctionOfEachShard() {
  const length = Math.ceil(meta.functionCount / meta.functionsPerShard);
  return Array.from({ length }, (_, number) => number * meta.functionsPerShard);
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
  };
}
