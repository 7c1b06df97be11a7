// The list of results on the Explore page, drawn only where it is in view, and the chosen row in full below it.

const RESULT_HEIGHT = 44;
/** Browsers cap an element's height, so beyond this the scrollbar moves several rows a pixel. */
const TALLEST_LIST = 8_000_000;
const CONTEXTS_IN_FULL = 40;

/**
 * @param {Shard} shard
 * @param {number[]} positions
 * @returns {number | undefined} That of the row which the address names.
 */
function namedPosition(shard, positions) {
  const [key, line] = [address().params.get("r") ?? "", chosenLines()?.[0]];
  return positions.find((at) => {
    if (shard.findings.length) return shard.findings[at].id === key;
    return shard.cells[at * CELLS_PER_ROW + Cell.line] >>> 0 === line && hasKey(readRow(shard, at), key);
  });
}

class ResultList {
  constructor() {
    this.viewport = byId("results");
    /** @type {Hits[]} */
    this.hits = [];
    this.groups = new Groups([]);
    /** @type {Int32Array} */
    this.sorted = new Int32Array();
    /** The chosen result, or -1. Unlike its position in the list, it stays the same while a search goes on. */
    this.chosen = -1;
    this.viewport.addEventListener("scroll", () => this.draw());
    this.viewport.addEventListener("click", (event) => this.onClick(event));
    new ResizeObserver(() => this.draw()).observe(this.viewport);
  }

  /**
   * @param {Hits[]} hits
   * @param {boolean} listsRelatedPlaces
   */
  show(hits, listsRelatedPlaces) {
    this.groups = new Groups(hits);
    this.hits = listsRelatedPlaces ? hits : this.groups.withoutRelatedPlaces(hits);
    this.sorted = sortHits(this.hits, address().params.get("sort") ?? "");
    byId("extent").style.height = `${Math.min(this.sorted.length * RESULT_HEIGHT, TALLEST_LIST)}px`;
    this.draw(true);
  }

  /**
   * @param {number} result
   * @returns {Row}
   */
  rowOf(result) {
    return readRow(this.hits[Math.floor(result / SHARD_STRIDE)].shard, result % SHARD_STRIDE);
  }

  /** @returns {number} How far the rows move for each pixel of scrolling. */
  scale() {
    const [height, view] = [this.sorted.length * RESULT_HEIGHT, this.viewport.clientHeight];
    return height > TALLEST_LIST ? (height - view) / (TALLEST_LIST - view) : 1;
  }

  draw(isNewList = false) {
    const { scrollTop, clientHeight } = this.viewport;
    const offset = scrollTop * this.scale();
    const first = Math.floor(offset / RESULT_HEIGHT);
    const inView = this.sorted.subarray(first, first + Math.ceil(clientHeight / RESULT_HEIGHT) + 1);
    const hadFocus = byId("window").contains(document.activeElement);
    // Rows that stay in view keep their elements, and with them the focus and any selected text.
    const kept = new Set();
    for (const element of all("#window > .r")) {
      const result = Number(element.dataset.result);
      if (!isNewList && inView.includes(result)) kept.add(result);
      else element.remove();
    }
    inView.forEach((result, offset) => {
      if (kept.has(result)) return;
      const element = this.drawResult(this.rowOf(result), 1);
      element.dataset.result = String(result);
      element.classList.toggle("chosen", result === this.chosen);
      byId("window").insertBefore(element, byId("window").children[offset] ?? null);
    });
    byId("window").style.top = `${scrollTop - (offset % RESULT_HEIGHT)}px`;
    if (hadFocus && !byId("window").contains(document.activeElement)) this.focusChosen();
  }

  focusChosen() {
    (all("#window .chosen .place")[0] ?? this.viewport).focus({ preventScroll: true });
  }

  /**
   * @param {Row} row
   * @param {number} mostContexts
   * @returns {HTMLElement}
   */
  drawResult(row, mostContexts) {
    // Where room is short, the folders give way first, then the file's name, and the line never.
    const [, folders = "", name, line = ""] = /^(.*\/)?(.*?)(:\d+)?$/s.exec(placeLabel(row.file, row.line)) ?? [];
    const place = sourceLink("", { ...row, query: `?r=${rowKey(row)}` }, { class: "place" });
    place.append(...[folders, name, line].map((text) => make("span", {}, text)));
    const heading = make("small", {}, place, this.drawRelation(row));
    return drawRow(row, { heading, withAdvice: true, mostContexts, context: address().params.get("in") ?? "" });
  }

  /**
   * @param {Row} row
   * @returns {Child}
   */
  drawRelation({ finding }) {
    const others = finding ? this.groups.sizes[finding.group] - 1 : 0;
    if (!finding || others <= 0) return undefined;
    if (this.groups.isRelatedPlace(finding)) return make("span", { class: "related" }, "related place");
    const params = activeFilters();
    if (params.has("related")) return undefined;
    params.set("related", finding.id);
    const href = siteLink(spell({ page: "explore.html", params, fragment: "" }));
    return make("a", { class: "related", href }, counted(others, "related place"));
  }

  /**
   * Marks a result and shows it in full, or with -1 none.
   * @param {number} result
   */
  open(result) {
    this.chosen = result;
    this.showInFull(result < 0 ? undefined : this.rowOf(result));
    for (const row of all("#window .r")) row.classList.toggle("chosen", Number(row.dataset.result) === result);
  }

  /**
   * @param {Row | undefined} row
   * @param {string} [badge]
   */
  showInFull(row, badge) {
    byId("detail").hidden = !row;
    byId("detail-row").replaceChildren(row ? this.drawResult(row, CONTEXTS_IN_FULL) : "");
    if (badge) all("#detail small")[0].append(make("mark", {}, badge));
  }

  /**
   * As `open`, and the address names it too.
   * @param {number} result
   */
  choose(result) {
    const row = result < 0 ? undefined : this.rowOf(result);
    setParams({ r: row ? rowKey(row) : null }, "replace", row ? `L${row.line}` : "");
    this.open(result);
    this.revealChosen();
  }

  /** @returns {number} The result that the address names, or -1. */
  namedResult() {
    if (!address().params.get("r")) return -1;
    for (const [number, { shard, positions }] of this.hits.entries()) {
      const position = namedPosition(shard, positions);
      if (position !== undefined) return number * SHARD_STRIDE + position;
    }
    return -1;
  }

  /** Scrolls as little as it takes. */
  revealChosen() {
    const position = this.sorted.indexOf(this.chosen);
    if (position < 0) return;
    const [scale, top] = [this.scale(), position * RESULT_HEIGHT];
    const [least, most] = [(top + RESULT_HEIGHT - this.viewport.clientHeight) / scale, top / scale];
    const wanted = Math.min(Math.max(this.viewport.scrollTop, Math.ceil(least)), Math.floor(most));
    if (wanted === this.viewport.scrollTop) return;
    this.viewport.scrollTop = wanted;
    this.draw();
  }

  /** @param {number} direction */
  step(direction) {
    if (!this.sorted.length) return;
    const first = Math.ceil((this.viewport.scrollTop * this.scale()) / RESULT_HEIGHT);
    const next = all("#window .chosen").length ? this.sorted.indexOf(this.chosen) + direction : first;
    this.choose(this.sorted[Math.max(0, Math.min(next, this.sorted.length - 1))]);
    this.focusChosen();
  }

  /**
   * A click on a link chooses its row too, so that Back returns to that row.
   * @param {MouseEvent} event
   */
  onClick(event) {
    const result = Number(eventTarget(event, ".r")?.dataset.result);
    if (Number.isNaN(result) || !isPlainClick(event)) return;
    this.choose(result === this.chosen && !eventTarget(event, "a") ? -1 : result);
  }
}
