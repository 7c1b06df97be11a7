// Loads the shards that `src/report/site/data` writes. They come as classic scripts, because `fetch` fails on `file://`.

/**
 * @typedef {{ name: string, external: boolean, stem: string | null, linesPerPart: number | null }} FileInfo
 * @typedef {{ kind: string, pass: string, name: string, topic: string, bookkeeping: boolean,
 *   explanation: string | null }} TypeInfo
 * @typedef {"findings" | "remarks"} Series
 * @typedef {{ first: number[], last: number[] }} Span The file and line of a shard's first and last row.
 * @typedef {{ files: FileInfo[], types: TypeInfo[], shards: Record<Series, Span[]>, placeCount: number,
 *   functionCount: number, functionShards: number[], codeShards: number[], wholeRun: number | null,
 *   observations: [description: string, advice: string][], stamp: string }} Meta
 * @typedef {[name: string, hash: string, file: number, line: number]} Brief
 * @typedef {[full: string, symbol: string]} LongNames
 */

/** @type {Meta} */
let meta;
/** The id of a source page's file, once `meta` is loaded. The page lacks it, since ids move as files come and go. */
let thisFile = -1;
/** @type {Brief[]} */
const briefs = [];
/** @type {LongNames[]} */
const longNames = [];
/** @type {string[]} What tells a function from others of its short name. */
const variants = [];
/** @type {Map<string, Promise<any>>} */
const loads = new Map();
/** @type {Map<string, (packed: string) => void>} */
const deliveries = new Map();
/** @type {Map<string, () => void>} For each shard that failed to load, what starts another attempt. */
const retries = new Map();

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
  // Whoever reads the response hears of damaged data.
  writer.write(bytes).catch(() => {});
  writer.close().catch(() => {});
  return new Response(stream.readable);
}

/**
 * @param {string} name
 * @returns {Promise<string>}
 */
async function fetchPacked(name) {
  if (isBundle) return byId(`packed-${name}`).textContent ?? "";
  // A browser may keep any shard but the first, which names the build that the others must come from.
  const version = name === "meta" ? Date.now() : (await loadMeta()).stamp;
  return new Promise((resolve, reject) => {
    const script = make("script", { src: `data-${name}.js?${version}` });
    deliveries.set(name, resolve);
    const finish = () => {
      script.remove();
      // A script that ran has delivered by now, and then this does nothing.
      reject(new Error("no data"));
    };
    script.addEventListener("load", finish);
    script.addEventListener("error", finish);
    document.head.append(script);
  });
}

function retryLoads() {
  const waiting = [...retries.values()];
  retries.clear();
  withdrawNotice("data");
  waiting.forEach((retry) => retry());
}

/**
 * Tells the reader of a failure and waits for another attempt, so that callers never go on with half of the data.
 * @template Result
 * @param {string} name
 * @param {(unpacked: Response) => Promise<Result>} prepare
 * @returns {Promise<Result>}
 */
async function loadUntilDone(name, prepare) {
  for (;;) {
    try {
      return await prepare(unpack(await fetchPacked(name)));
    } catch {
      const message = `data-${name}.js of this report is missing or damaged, so this page is incomplete. `;
      notify("data", message, button("Try again", retryLoads));
      await new Promise((resolve) => retries.set(name, () => resolve(undefined)));
    }
  }
}

/**
 * Loads and prepares a shard once. Asking again for one that failed tries again.
 * @template Result
 * @param {string} name
 * @param {(unpacked: Response) => Promise<Result>} prepare
 * @returns {Promise<Result>}
 */
function load(name, prepare) {
  if (retries.has(name)) retryLoads();
  if (!loads.has(name)) loads.set(name, loadUntilDone(name, prepare));
  return /** @type {Promise<Result>} */ (loads.get(name));
}

/** @returns {Promise<Meta>} */
function loadMeta() {
  return load("meta", async (unpacked) => {
    meta = await unpacked.json();
    thisFile = meta.files.findIndex((file) => file.stem === root.dataset.stem);
    briefs.length = longNames.length = meta.functionCount;
    return meta;
  });
}

/**
 * @param {number} id
 * @returns {number} The last shard that starts at or before it.
 */
function shardOfFunction(id) {
  return partitionPoint(meta.functionShards.length, (number) => meta.functionShards[number] <= id) - 1;
}

/**
 * Fills `briefs`, `longNames` or `variants` for these functions.
 * @param {"functions" | "names" | "variants"} series
 * @param {Iterable<number>} ids
 * @returns {Promise<unknown>}
 */
function loadFunctions(series, ids) {
  /** @type {unknown[]} */
  const table = { functions: briefs, names: longNames, variants }[series];
  const numbers = new Set(Array.from(ids, shardOfFunction));
  /** @type {(number: number) => Promise<void>} */
  const loadShard = (number) =>
    load(`${series}-${number}`, async (unpacked) => {
      /** @type {unknown[]} */
      const items = await unpacked.json();
      items.forEach((item, offset) => (table[meta.functionShards[number] + offset] = item));
    });
  return Promise.all([...numbers].map(loadShard));
}

/**
 * @param {string} reference A function's id in digits, as scripts give it, or its key in letters, as pages do.
 * @returns {Promise<number | undefined>} Its id, with its entry in `briefs` loaded. Nothing if this build lacks it.
 */
async function resolveFunction(reference) {
  const { functionCount, functionShards } = await loadMeta();
  let id = /^\d+$/.test(reference) ? Number(reference) : NaN;
  if (functionCount > 0 && /^[a-z]{4,}$/i.test(reference)) {
    const number = (reference.charCodeAt(0) * 128 + reference.charCodeAt(1)) % functionShards.length;
    const ids = await load(`keys-${number}`, async (unpacked) => new Map(Object.entries(await unpacked.json())));
    id = Number(ids.get(reference));
  }
  if (!(id < functionCount)) return undefined;
  await loadFunctions("functions", [id]);
  return id;
}

/**
 * @param {number[]} ids
 * @returns {Promise<unknown>}
 */
function loadDistinctNames(ids) {
  return Promise.all([loadFunctions("functions", ids), loadFunctions("variants", ids)]);
}

/**
 * A short name that differs from those of a template's other instances. It needs `loadDistinctNames`.
 * @param {number} id
 * @returns {string}
 */
function distinctName(id) {
  return variants[id] ? `${briefs[id][0]} [${variants[id]}]` : briefs[id][0];
}

/**
 * Namesakes are told apart by where they are defined, and failing that by a number. It needs `loadDistinctNames`.
 * @param {number[]} ids
 * @returns {string[]}
 */
function namesInMenu(ids) {
  const byName = Map.groupBy(ids, distinctName);
  const names = ids.map((id) => {
    const [name, [, , file, line]] = [distinctName(id), briefs[id]];
    const isAlone = byName.get(name)?.every((other) => other === id);
    return isAlone || !line ? name : `${name} of ${placeLabel(file, line)}`;
  });
  const byLabel = Map.groupBy(names.keys(), (at) => names[at]);
  return names.map((name, at) => {
    const alike = byLabel.get(name) ?? [];
    return alike.length > 1 ? `${name} #${alike.indexOf(at) + 1}` : name;
  });
}
