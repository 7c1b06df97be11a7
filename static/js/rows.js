// Draws a remark or finding from the data, in the same form as `templates/parts/row.html`.

/** @type {Record<string, string>} */
const SIGNS = { passed: "✓", missed: "✗", analysis: "○" };
/** As the highest of the `ROW_LIMITS` in `src/report/site/pages/source`. */
const MOST_CONTEXTS = 5;
const BADGES = /** @type {const} */ (["superseded", "added", "removed"]);

/**
 * @param {number} heat
 * @returns {string}
 */
function heatLabel(heat) {
  if (heat <= 0) return heat < 0 ? "" : "0%";
  const tenths = Math.round(heat / 100);
  if (tenths === 0) return "<0.1%";
  return tenths < 100 ? `${(tenths / 10).toFixed(1)}%` : `${Math.round(heat / 1000)}%`;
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
  return make("a", { ...attributes, href: siteLink(`${page}${query}${line > 0 || query ? `#L${line}` : ""}`) }, text);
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
 * @returns {Address}
 */
function functionAddress(id) {
  return parseAddress(`function.html?f=${briefs[id][1]}&n=${id}`);
}

/**
 * @param {number} id
 * @returns {string}
 */
function functionPage(id) {
  return siteLink(spell(functionAddress(id)));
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
  let next = 0;
  /** @type {Child[]} */
  const children = [];
  row.template.split(Mark.link).forEach((text, position) => {
    if (position % 2) {
      const [file, line, column] = row.references.subarray(next, (next += 3));
      children.push(text.trim() ? sourceLink(text, { file, line }, { "data-c": String(column) }) : text);
      return;
    }
    for (const [offset, plain] of text.split(Mark.function).entries()) {
      children.push(offset > 0 && functionLink(row.references[next++]), plain);
    }
  });
  return [...children, !row.template && row.type.name];
}

/**
 * As `templates/parts/advice.html`.
 * @param {Row} row
 * @returns {HTMLElement[]}
 */
function drawAdvice({ finding }) {
  return (finding?.guidance.advice ?? []).map(([label, text]) => {
    return make("div", { class: "advice" }, make("b", {}, `${label}:`), " ", ...prose(text));
  });
}

/**
 * The functions that the code ended up in, each with a sign where they fared differently.
 * @param {Row} row
 * @param {number} most
 * @param {string} [only] The hash of the one to name.
 * @returns {Child[]}
 */
function drawContexts({ finding, context }, most, only) {
  if (!finding) return [functionLink(context)];
  const { missedIn, doneIn } = finding;
  /** @type {(ids: number[]) => number[]} */
  const wanted = (ids) => (only ? ids.filter((id) => briefs[id][1] === only) : ids);
  /** @type {(sign: string, ids: number[]) => Child[][]} */
  const signed = (sign, ids) => ids.slice(0, Math.ceil(most / 2)).map((id) => [sign, functionLink(id)]);
  // Instances of a template often share a short name, and once says as much as five times.
  /** @type {(id: number) => string} */
  const look = (id) => [briefs[id][0], ...briefs[id].slice(2)].join();
  const alike = Map.groupBy(wanted([...missedIn, ...doneIn]).slice(0, most * 4), look);
  const listed =
    missedIn.length && doneIn.length
      ? [...signed("✗ ", wanted(missedIn)), ...signed("✓ ", wanted(doneIn))]
      : [...alike.values()].slice(0, most).map(([id]) => [functionLink(id)]);
  const more = new Set([...missedIn, ...doneIn]).size - listed.length;
  return [...listed.flatMap((parts, position) => [position > 0 && ", ", ...parts]), more > 0 && ` and ${more} more`];
}

/**
 * The row's functions must be in `briefs`.
 * @param {Row} row
 * @param {{ heading?: HTMLElement, withAdvice?: boolean, mostContexts?: number, context?: string }} [options]
 * @returns {HTMLElement}
 */
function drawRow(row, { heading, withAdvice = false, mostContexts = MOST_CONTEXTS, context } = {}) {
  const { finding, type, flags } = row;
  const kind = kindOf(type, flags);
  const label = `${SIGNS[kind]} ${type.pass || "(no pass)"}`;
  const explanation = finding ? finding.guidance.explanation : type.explanation;
  const badges = finding?.change ? [finding.change] : BADGES.filter((badge) => flags & Flag[badge]);
  return make(
    "div",
    {
      class: `r ${kind}${finding ? " f" : ""}${finding && row.heat === 0 ? " cold" : ""}`,
      "data-k": finding?.id,
      "data-r": finding ? undefined : String(row.remark),
      "data-c": String(row.column),
    },
    make("b", {}, heatLabel(row.heat)),
    explanation
      ? make("a", { href: siteLink(`explain.html#${explanation}`), title: type.name }, label)
      : make("span", { title: type.name }, label),
    make(
      "div",
      {},
      heading,
      ...badges.flatMap((badge) => [make("mark", { class: badge }, badge), " "]),
      ...messageOf(row),
      ...(withAdvice || flags & Flag.advised ? drawAdvice(row) : []),
    ),
    make("i", {}, ...drawContexts(row, mostContexts, context)),
  );
}

/**
 * @param {Row[]} rows
 * @returns {Promise<unknown>}
 */
function loadFunctionsOf(rows) {
  return loadFunctions("functions", new Set(rows.flatMap((row) => [...row.functions, ...contextsOf(row)])));
}
