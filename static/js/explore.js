// The Explore page. Shards load in the background, and a search runs over them in slices, showing what it has.

/** How long a search may keep the page from answering, in milliseconds. */
const SLICE = 12;
const REDRAW_INTERVAL = 250;
const ROWS_PER_STEP = 2048;
/** More shards than this would strain a browser's memory, so the reader must ask for them. */
const SHARDS_AT_ONCE = 128;

/** @returns {Promise<void>} Resolves after the browser has had a chance to handle input and paint. */
function breathe() {
  return new Promise((resolve) => setTimeout(resolve));
}

class Explorer {
  constructor() {
    this.list = new ResultList();
    /** @type {["findings" | "remarks", number][]} */
    this.shards = [];
    for (let number = 0; number < meta.findingShards; number++) this.shards.push(["findings", number]);
    for (const number of meta.remarkShards.keys()) this.shards.push(["remarks", number]);
    this.limit = SHARDS_AT_ONCE;
    this.hasLongNames = false;
    /** @type {Query | undefined} */
    this.query = undefined;
  }

  /** Long names are most of the data, so they come beside the rows, and a search is run again once they are in. */
  async loadLongNames() {
    for (const id of firstFunctionOfEachShard()) await loadFunctions("names", [id]);
    this.hasLongNames = true;
    if (!this.query?.terms.length) return;
    this.query = undefined;
    await this.search(false);
  }

  /** @param {boolean} isNewQuery */
  async search(isNewQuery) {
    const query = (this.query = new Query(this.query));
    const shards = this.shards.filter(([series]) => !query.show || query.show === series);
    /** @type {Hits[]} */
    const hits = [];
    let [sliceStart, drawnAt] = [performance.now(), isNewQuery ? -Infinity : performance.now()];
    byId("count").dataset.state = "searching";

    /** @param {boolean} isDone */
    const show = (isDone) => {
      this.list.show(hits, isNewQuery);
      [isNewQuery, drawnAt] = [false, hits.some(({ positions }) => positions.length) ? performance.now() : -Infinity];
      this.showCount(hits, isDone && (this.hasLongNames || !query.terms.length));
    };
    for (const [series, number] of shards.slice(0, this.limit)) {
      const shard = await loadRows(series, number);
      /** @type {number[]} */
      const positions = [];
      hits.push({ shard, positions });
      for (let start = 0; start < shard.size; start += ROWS_PER_STEP) {
        if (query !== this.query) return;
        positions.push(...query.select(shard, start, Math.min(start + ROWS_PER_STEP, shard.size)));
        if (performance.now() - sliceStart < SLICE) continue;
        if (performance.now() - drawnAt > REDRAW_INTERVAL) show(false);
        await breathe();
        sliceStart = performance.now();
      }
    }
    if (query !== this.query) return;
    show(true);
    byId("load-more").hidden = shards.length <= this.limit;
  }

  /**
   * @param {Hits[]} hits
   * @param {boolean} isDone
   */
  showCount(hits, isDone) {
    const totals = { finding: 0, remark: 0 };
    for (const { shard, positions } of hits) {
      totals[shard.cells[Cell.flags] & Flag.finding ? "finding" : "remark"] += positions.length;
    }
    const state = isDone ? "" : " so far…";
    byId("count").textContent = `${counted(totals.finding, "finding")} and ${counted(totals.remark, "remark")}${state}`;
    byId("count").dataset.state = isDone ? "done" : "searching";
  }
}

/** @returns {Promise<void>} */
async function startExplore() {
  /** @type {Explorer | undefined} */
  let explorer;
  // What is typed while the data loads must not be lost.
  watchFilters(() => explorer?.search(true));
  onAddressChange(() => explorer?.search(true));
  await loadMeta();
  await loadFunctions("functions", firstFunctionOfEachShard());
  const ready = (explorer = new Explorer());
  offerPasses(meta.types);
  all("#filters [name=heat]")[0].hidden = !meta.hasHotness;
  keyActions.j = () => ready.list.step(1);
  keyActions.k = () => ready.list.step(-1);
  byId("load-more").addEventListener("click", () => {
    ready.limit += SHARDS_AT_ONCE;
    ready.search(false);
  });
  await Promise.all([ready.search(true), ready.loadLongNames()]);
  // With all in memory, no later keystroke has to wait for a file.
  for (const [series, number] of ready.shards.slice(0, ready.limit)) await loadRows(series, number);
}
