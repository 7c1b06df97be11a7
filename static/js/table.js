// Searches and sorts a table that may run over several pages. `src/report/site/pages/table.rs` writes its rows once,
// for the pages and for this script alike.

/** @typedef {[html: string, text: string, keys: (number | string)[]]} TableRow */

const TABLE_ROWS_AT_FIRST = 200;

class Table {
  constructor() {
    this.element = /** @type {HTMLTableElement} */ (byId("table"));
    this.writtenRows = this.element.tBodies[0];
    this.headings = all("th[data-sort]", this.element);
    this.writtenOrder = this.headings.find((heading) => heading.ariaSort);
    this.turn = 0;
    for (const heading of this.headings) {
      heading.replaceChildren(button(heading.textContent ?? "", () => this.sortBy(heading)));
    }
  }

  /**
   * Names go from A to Z at first, and figures from the largest down.
   * @returns {{ heading: HTMLElement | undefined, isAscending: boolean }}
   */
  order() {
    const sort = address().params.get("sort") ?? "";
    const named = this.headings.find((heading) => heading.dataset.sort === sort.replace(/^-/, ""));
    const heading = named ?? this.writtenOrder;
    return { heading, isAscending: (heading?.dataset.sort === "name") !== (named !== undefined && sort[0] === "-") };
  }

  /** @param {HTMLElement} heading */
  sortBy(heading) {
    const isReversed = address().params.get("sort")?.startsWith("-");
    const reverses = heading === this.order().heading && !isReversed;
    changeFilters({ sort: `${reverses ? "-" : ""}${heading.dataset.sort}` });
  }

  /** @returns {Promise<TableRow[]>} */
  async loadRows() {
    const { series, shards } = this.element.dataset;
    const numbers = [...Array(Number(shards)).keys()];
    return (await Promise.all(numbers.map((number) => load(`${series}-${number}`, readTableRows)))).flat();
  }

  /** @param {number} [shown] How many rows the reader has had drawn before. */
  async show(shown = 0) {
    const turn = ++this.turn;
    const { params } = address();
    const words = wordsOf(params.get("q")?.toLowerCase() ?? "");
    const { heading, isAscending } = this.order();
    const isAsWritten = !words.length && !params.get("sort");
    byId("count").dataset.state = "searching";
    const every = isAsWritten ? [] : await this.loadRows();
    const rows = every.filter(([, text]) => words.every(({ word }) => text.includes(word)));
    if (heading && params.get("sort")) {
      const [column, sign] = [this.headings.indexOf(heading), isAscending ? 1 : -1];
      rows.sort(([, , a], [, , b]) => sign * (Number(a[column] > b[column]) - Number(a[column] < b[column])));
    }
    const chosen = all("tr.chosen")[0];
    const name = chosen?.querySelector("td > :first-child")?.textContent?.toLowerCase();
    const upToChosen = rows.findLastIndex(([, , keys]) => keys[0] === name) + 1;
    const body = isAsWritten ? this.writtenRows : make("tbody");
    if (!isAsWritten) await drawInSteps(body, rows, Math.max(TABLE_ROWS_AT_FIRST, shown, upToChosen), drawTableRows);
    if (turn !== this.turn) return;

    this.element.tBodies[0].replaceWith(body);
    for (const other of this.headings) other.ariaSort = null;
    if (heading) heading.ariaSort = isAscending ? "ascending" : "descending";
    all(".pager, .written-order").forEach((element) => (element.hidden = !isAsWritten));
    all(".highlights").forEach((element) => (element.hidden = words.length > 0));
    byId("count").textContent = words.length ? `${grouped(rows.length)} of ${grouped(every.length)}` : "";
    byId("count").dataset.state = "done";
    all("tr.stray", body).forEach((row) => row.remove());
    if (chosen) keepChosen(chosen, body, words.length > 0);
  }
}

/**
 * Chooses the same row in a table's new body. If that lacks it, it goes on top.
 * @param {HTMLElement} chosen
 * @param {HTMLElement} body
 * @param {boolean} isFiltered
 */
function keepChosen(chosen, body, isFiltered) {
  chosen.classList.remove("chosen");
  chosen.querySelector("mark")?.remove();
  let row = all("tr", body).find((other) => other.textContent === chosen.textContent);
  if (!row) {
    row = /** @type {HTMLElement} */ (chosen.cloneNode(true));
    row.classList.add("stray");
    if (isFiltered) row.firstElementChild?.append(make("mark", {}, "outside the filters"));
    body.prepend(row);
  }
  row.classList.add("chosen");
  row.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Response} unpacked
 * @returns {Promise<TableRow[]>} With their texts and keys in lower case.
 */
async function readTableRows(unpacked) {
  /** @type {TableRow[]} */
  const rows = await unpacked.json();
  /** @type {(key: number | string) => number | string} */
  const lower = (key) => (typeof key === "string" ? key.toLowerCase() : key);
  return rows.map(([html, text, keys]) => [html, text.toLowerCase(), keys.map(lower)]);
}

/**
 * @param {TableRow[]} rows Their HTML comes from the same template as the page's own, which escapes all text.
 * @returns {Element[]}
 */
function drawTableRows(rows) {
  const template = make("template");
  template.innerHTML = rows.map(([html]) => html).join("");
  adoptLinks(template.content);
  return [...template.content.children];
}

/** @returns {Promise<void>} */
function startTable() {
  const table = new Table();
  watchFilters(() => table.show());
  return followAddressWith(async (place) => {
    await table.show(place?.shown);
    await returnToListPlace(place);
  });
}
