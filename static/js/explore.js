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

/**
 * @param {Series[]} wanted
 * @returns {[Series, number][]}
 */
function shardNames(wanted) {
  return wanted.flatMap((series) => meta.shards[series].map((_, at) => /** @type {[Series, number]} */ ([series, at])));
}

/** @returns {Promise<number | undefined>} The group that `related` asks for, which is -1 if it is gone. */
async function offerRelatedPlaces() {
  const id = address().params.get("related");
  if (!id) return undefined;
  for (const name of shardNames(["findings"])) {
    const shard = await loadRows(...name);
    const position = shard.findings.findIndex((finding) => finding.id === id);
    if (position < 0) continue;
    const { file, line } = readRow(shard, position);
    offerOptions("related", [[id, `Related to ${shortPlace({ file, line })}`]]);
    return shard.findings[position].group;
  }
  notify("address", "The finding that this link names is not in this report any more.");
  return -1;
}

/** @returns {Promise<void>} */
async function offerContext() {
  const hash = address().params.get("in");
  const id = hash ? briefs.findIndex((brief) => brief[1] === hash) : -1;
  if (hash && id < 0) notify("address", "The function that this link names is not in this report any more.");
  if (id < 0) return;
  await loadDistinctNames([id]);
  offerOptions("in", [[briefs[id][1], `In ${distinctName(id)}`]]);
}

function offerFiles() {
  const files = meta.files.filter((file) => file.stem && file.name);
  files.sort((a, b) => Number(a.external) - Number(b.external));
  offerOptions(
    "file",
    files.map(({ name }) => [name, name]),
  );
}

class Explorer {
  constructor() {
    this.list = new ResultList();
    this.limit = SHARDS_AT_ONCE;
    this.hasLongNames = false;
    /** @type {Query | undefined} */
    this.query = undefined;
    this.longNames = this.loadLongNames();
  }

  /** Long names are most of the data, so they come beside the rows. */
  async loadLongNames() {
    for (const id of meta.functionShards) await loadFunctions("names", [id]);
    this.hasLongNames = true;
  }

  /**
   * Shows what the address says, from the top or at the reader's earlier place.
   * @param {Place} [place]
   */
  async showAddress(place) {
    const { list } = this;
    if (address().params.has("r")) list.chosen = -1;
    else list.open(-1);
    list.viewport.scrollTop = 0;
    offerContext();
    if (!(await this.search())) return;
    // The reader may have begun to use the first results.
    if (list.chosen >= 0) return;
    const named = list.namedResult();
    if (named >= 0) list.open(named);
    if (place && list.viewport.scrollTop === 0) list.viewport.scrollTop = place.top;
    if (!place) list.revealChosen();
    list.draw();
    if (named < 0 && address().params.has("r")) await this.showRowOutsideFilters();
  }

  /** @returns {Promise<void>} */
  async showRowOutsideFilters() {
    const { list, query } = this;
    for (const name of shardNames(ALL_SERIES).slice(0, this.limit)) {
      const shard = await loadRows(...name);
      if (query !== this.query || list.chosen >= 0) return;
      const position = namedPosition(shard, [...Array(shard.size).keys()]);
      if (position !== undefined) return list.showInFull(readRow(shard, position), "outside the filters");
    }
    list.open(-1);
    notify("address", "The row that this link names is not in this report any more.");
  }

  /** @returns {Promise<boolean>} False if another search took its place. */
  async search() {
    const query = (this.query = new Query(this.query));
    const lacksNames = query.terms.length > 0 && !this.hasLongNames;
    byId("count").dataset.state = "searching";
    query.group = await offerRelatedPlaces();
    if (!(await this.scan(query, true))) return false;
    if (lacksNames) {
      await this.longNames;
      if (query !== this.query) return false;
      query.terms = query.terms.map((term) => new Term(term.word));
      if (!(await this.scan(query, false))) return false;
    }
    byId("count").textContent = this.list.groups.describe();
    byId("count").dataset.state = "done";
    return true;
  }

  /**
   * @param {Query} query
   * @param {boolean} showsProgress
   * @returns {Promise<boolean>} False if another search took its place.
   */
  async scan(query, showsProgress) {
    const names = shardNames(query.series);
    /** @type {Hits[]} */
    const hits = [];
    let [sliceStart, drawnAt] = [performance.now(), -Infinity];
    const show = () => {
      this.list.show(hits, query.listsRelatedPlaces);
      drawnAt = hits.some(({ positions }) => positions.length) ? performance.now() : -Infinity;
      byId("count").textContent = `${this.list.groups.describe()} so far…`;
    };
    for (const name of names.slice(0, this.limit)) {
      const shard = await loadRows(...name);
      /** @type {number[]} */
      const positions = [];
      hits.push({ shard, positions });
      for (let start = 0; start < shard.size; start += ROWS_PER_STEP) {
        if (query !== this.query) return false;
        positions.push(...query.select({ shard, start, end: Math.min(start + ROWS_PER_STEP, shard.size) }));
        if (performance.now() - sliceStart < SLICE) continue;
        if (showsProgress && performance.now() - drawnAt > REDRAW_INTERVAL) show();
        await breathe();
        sliceStart = performance.now();
      }
    }
    if (query !== this.query) return false;
    show();
    byId("load-more").hidden = names.length <= this.limit;
    return true;
  }
}

/** @returns {Promise<Explorer>} */
async function loadExplorer() {
  await loadMeta();
  await loadFunctions("functions", meta.functionShards);
  const explorer = new Explorer();
  const { list } = explorer;
  offerPasses(meta.types);
  offerFiles();
  keyActions.j = () => list.step(1);
  keyActions.k = () => list.step(-1);
  keyActions.c = () => copyLink();
  for (const key of ["j", "f"]) keyConditions[key] = () => list.sorted.length > 0;
  keyConditions.a = () => list.sorted.length > 0 && meta.codeShards.length > 0;
  const closeNameCard = keyActions.Escape;
  keyActions.Escape = () => (byId("name-card").hidden ? list.choose(-1) : closeNameCard?.());
  byId("detail-close").addEventListener("click", () => list.choose(-1));
  byId("load-more").addEventListener("click", () => {
    explorer.limit += SHARDS_AT_ONCE;
    explorer.search();
  });
  return explorer;
}

/** @returns {Promise<void>} */
async function startExplore() {
  const loading = loadExplorer();
  describePlace = () => ({ top: byId("results").scrollTop, folds: [] });
  byId("copy").addEventListener("click", () => copyLink());
  // What is typed while the data loads must not be lost.
  watchFilters(async () => (await loading).showAddress());
  await followAddressWith(async (place) => (await loading).showAddress(place));
  // With all in memory, no later keystroke has to wait for a file.
  const { limit, longNames } = await loading;
  await longNames;
  for (const name of shardNames(ALL_SERIES).slice(0, limit)) await loadRows(...name);
}
