// The list of results on the Explore page: sorted in linear time, and drawn only where it is in view.

/** @typedef {{ shard: Shard, positions: number[] }} Hits */

const RESULT_HEIGHT = 44;
/** Browsers cap an element's height, so beyond this the scrollbar moves several rows a pixel. */
const TALLEST_LIST = 8_000_000;
/** A result is one number: its shard's position times this, plus its own in the shard. */
const SHARD_STRIDE = 1 << 16;

/** @type {Int32Array | undefined} */
let functionRanks;

/**
 * For a sort order: the number of distinct keys, and the key of the row whose cells start at `at`.
 * @param {string} order
 * @returns {[number, (cells: Int32Array, at: number) => number]}
 */
function sortKey(order) {
  const heats = FULL_HEAT + 2;
  if (order === "heat") return [heats, (cells, at) => FULL_HEAT - cells[at + Cell.heat]];
  if (order === "file") return [meta.files.length, (cells, at) => cells[at + Cell.file]];
  if (order === "pass") return [meta.types.length, (cells, at) => cells[at + Cell.type]];
  if (order === "function") {
    const ranks = (functionRanks ??= rankFunctions());
    return [ranks.length, (cells, at) => ranks[cells[at + Cell.context]]];
  }
  // Findings come ranked already. Remarks follow by heat, the project's own first and bookkeeping last.
  const isLate = meta.types.map((type) => type.bookkeeping);
  const isForeign = meta.files.map((file, id) => file.external || id === 0);
  return [
    1 + 4 * heats,
    (cells, at) => {
      if (cells[at + Cell.flags] & Flag.finding) return 0;
      const section = isLate[cells[at + Cell.type]] ? 2 * heats : 0;
      return 1 + section + 2 * (FULL_HEAT - cells[at + Cell.heat]) + Number(isForeign[cells[at + Cell.file]]);
    },
  ];
}

/** @returns {Int32Array} */
function rankFunctions() {
  const ids = [...briefs.keys()].sort(
    (a, b) => Number(briefs[a][0] > briefs[b][0]) - Number(briefs[a][0] < briefs[b][0]),
  );
  const ranks = new Int32Array(ids.length);
  ids.forEach((id, rank) => (ranks[id] = rank));
  return ranks;
}

/**
 * A stable counting sort.
 * @param {Hits[]} hits
 * @param {string} order
 * @returns {Int32Array}
 */
function sortHits(hits, order) {
  const [keyCount, keyOf] = sortKey(order);
  const keys = new Int32Array(hits.reduce((sum, { positions }) => sum + positions.length, 0));
  const starts = new Int32Array(keyCount + 1);
  let next = 0;
  for (const { shard, positions } of hits) {
    for (const position of positions) starts[(keys[next++] = keyOf(shard.cells, position * CELLS_PER_ROW)) + 1]++;
  }
  for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
  const sorted = new Int32Array(keys.length);
  next = 0;
  for (const [number, { positions }] of hits.entries()) {
    for (const position of positions) sorted[starts[keys[next++]]++] = number * SHARD_STRIDE + position;
  }
  return sorted;
}

class ResultList {
  constructor() {
    this.viewport = byId("results");
    /** @type {Hits[]} */
    this.hits = [];
    /** @type {Int32Array} */
    this.sorted = new Int32Array();
    this.current = -1;
    this.viewport.addEventListener("scroll", () => this.draw());
    addEventListener("resize", () => this.draw());
  }

  /**
   * @param {Hits[]} hits
   * @param {boolean} isNewQuery
   */
  show(hits, isNewQuery) {
    this.hits = hits;
    this.sorted = sortHits(hits, address().params.get("sort") ?? "");
    byId("extent").style.height = `${Math.min(this.sorted.length * RESULT_HEIGHT, TALLEST_LIST)}px`;
    if (isNewQuery) [this.viewport.scrollTop, this.current] = [0, -1];
    this.draw();
  }

  /** @returns {number} How far the rows move for each pixel of scrolling. */
  scale() {
    const [height, view] = [this.sorted.length * RESULT_HEIGHT, this.viewport.clientHeight];
    return height > TALLEST_LIST ? (height - view) / (TALLEST_LIST - view) : 1;
  }

  draw() {
    const { scrollTop, clientHeight } = this.viewport;
    const offset = scrollTop * this.scale();
    const first = Math.floor(offset / RESULT_HEIGHT);
    const inView = this.sorted.subarray(first, first + Math.ceil(clientHeight / RESULT_HEIGHT) + 1);
    const hadFocus = byId("window").contains(document.activeElement);
    const rows = Array.from(inView, (result) => {
      return drawRow(readRow(this.hits[Math.floor(result / SHARD_STRIDE)].shard, result % SHARD_STRIDE), true);
    });
    byId("window").replaceChildren(...rows);
    byId("window").style.top = `${scrollTop - (offset % RESULT_HEIGHT)}px`;
    const current = rows[this.current - first];
    current?.classList.add("chosen");
    if (hadFocus) (all("small a", current ?? make("p"))[0] ?? this.viewport).focus({ preventScroll: true });
  }

  /** @param {number} direction */
  step(direction) {
    const scale = this.scale();
    const first = Math.ceil((this.viewport.scrollTop * scale) / RESULT_HEIGHT);
    const fitting = Math.floor(this.viewport.clientHeight / RESULT_HEIGHT) - 1;
    const isInView = this.current >= first - 1 && this.current <= first + fitting;
    this.current = Math.max(0, Math.min(isInView ? this.current + direction : first, this.sorted.length - 1));
    const top = Math.max(Math.min(first, this.current), this.current - fitting + 1);
    if (top !== first) this.viewport.scrollTop = (top * RESULT_HEIGHT) / scale;
    this.draw();
    all("#window .chosen small a")[0]?.focus({ preventScroll: true });
  }
}
