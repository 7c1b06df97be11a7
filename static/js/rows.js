// Draws a remark or finding from the data, in the same form as `templates/parts/row.html`.

/** @type {Record<string, string>} */
const SIGNS = { passed: "✓", missed: "✗", analysis: "○" };

/**
 * @param {number} heat
 * @returns {string}
 */
function heatLabel(heat) {
  if (heat <= 0) return heat < 0 ? "" : "0%";
  if (heat < 50) return "<0.1%";
  return heat < 9950 ? `${(heat / 1000).toFixed(1)}%` : `${Math.round(heat / 1000)}%`;
}

/**
 * @param {TypeInfo} type
 * @param {number} flags
 * @returns {string}
 */
function kindOf(type, flags) {
  if (!(flags & Flag.finding)) return type.kind;
  return flags & Flag.done ? "passed" : "missed";
}

/**
 * A link to a source line, or plain text where the file has no page.
 * @param {string} text
 * @param {{ file: number, line: number, query?: string }} place
 * @param {Record<string, string | undefined>} [attributes]
 * @returns {HTMLElement}
 */
function sourceLink(text, { file, line, query = "" }, attributes = {}) {
  const { stem, linesPerPart } = meta.files[file];
  if (!stem || !linesPerPart) return make("span", attributes, text);
  const page = pageName(stem, Math.floor(Math.max(line - 1, 0) / linesPerPart));
  const href = `${page === address().page && !query ? "" : page}${query}#L${line}`;
  return make("a", { ...attributes, href: siteLink(href) }, text);
}

/**
 * @param {number} file
 * @param {number} line
 * @returns {string}
 */
function placeLabel(file, line) {
  return file === 0 ? "No location" : `${meta.files[file].name}:${line}`;
}

/**
 * A function's short name, linked to its definition.
 * @param {number} id
 * @returns {HTMLElement}
 */
function functionLink(id) {
  const [name, , file, line] = briefs[id];
  const attributes = { "data-f": String(id) };
  return line > 0 ? sourceLink(name, { file, line }, attributes) : make("span", attributes, name);
}

/**
 * @param {number} id
 * @returns {string}
 */
function functionPage(id) {
  return siteLink(`function.html?f=${briefs[id][1]}&n=${id}`);
}

/**
 * Our own prose, in which backticks mark code.
 * @param {string} text
 * @returns {Child[]}
 */
function prose(text) {
  return text.split("`").map((part, position) => (position % 2 ? make("code", {}, part) : part));
}

/**
 * @param {Row} row
 * @returns {Child[]}
 */
function messageOf(row) {
  const [message, advice] = row.template.split(Mark.advice);
  let next = 0;
  /** @type {Child[]} */
  const children = [];
  message.split(Mark.link).forEach((text, position) => {
    if (position % 2) {
      const [file, line, column] = row.references.subarray(next, (next += 3));
      children.push(text.trim() ? sourceLink(text, { file, line }, { "data-c": String(column) }) : text);
      return;
    }
    for (const [offset, plain] of text.split(Mark.function).entries()) {
      children.push(offset > 0 && functionLink(row.references[next++]), plain);
    }
  });
  return [...children, !message && row.type.name, advice && make("p", {}, "Try: ", ...prose(advice))];
}

/**
 * Names a row among those of its line. It holds nothing that changes when the same source is built again.
 * @param {Row} row
 * @returns {string}
 */
function rowKey(row) {
  if (row.flags & Flag.finding) return `f${row.column}`;
  const links = row.template.split(Mark.link).length >> 1;
  const places = row.functions.length > 1 ? [] : row.references.subarray(0, links * 3).filter((_, at) => at % 3 > 0);
  const functions = row.functions.map((id) => briefs[id][1]);
  let hash = 0x811c9dc5;
  for (const char of [row.type.pass, row.type.name, row.column, row.template, ...functions, ...places].join()) {
    hash = Math.imul(hash ^ char.charCodeAt(0), 0x01000193);
  }
  return `r${(hash >>> 0).toString(36)}`;
}

/**
 * The row's functions must be in `briefs`.
 * @param {Row} row
 * @param {boolean} withPlace
 * @returns {HTMLElement}
 */
function drawRow(row, withPlace) {
  const kind = kindOf(row.type, row.flags);
  const label = `${SIGNS[kind]} ${row.type.pass || "(no pass)"}`;
  const href = row.type.explanation && siteLink(`explain.html#${row.type.explanation}`);
  const badges = /** @type {const} */ (["superseded", "added", "removed"]).filter((badge) => row.flags & Flag[badge]);
  const place = withPlace && sourceLink(placeLabel(row.file, row.line), { ...row, query: `?r=${rowKey(row)}` });
  return make(
    "div",
    {
      class: `r ${kind}${row.flags & Flag.finding ? " f" : ""}`,
      "data-r": String(row.remark),
      "data-c": String(row.column),
    },
    make("b", {}, heatLabel(row.heat)),
    href ? make("a", { href, title: row.type.name }, label) : make("span", { title: row.type.name }, label),
    make(
      "div",
      {},
      place && make("small", {}, place),
      ...badges.flatMap((badge) => [make("mark", { class: badge }, badge), " "]),
      ...messageOf(row),
    ),
    make("i", {}, functionLink(row.context)),
  );
}

/**
 * @param {Row[]} rows
 * @returns {Promise<unknown>}
 */
function loadFunctionsOf(rows) {
  return loadFunctions(
    "functions",
    rows.flatMap((row) => row.functions),
  );
}
