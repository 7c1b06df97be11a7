// A function's page: where it was and was not inlined, and what was inlined into it.

/**
 * @typedef {{ extent: string, size: (number | null)[], copies?: number[], sites: number[], inlined: number[][],
 *   bodies?: BodyName[] }} Calls
 * A way is the callee, file, line and column of each call from a function down to one that was inlined.
 * @typedef {number[]} Way
 */

const CELLS_PER_SITE = 8;
const CELLS_PER_STEP = 4;

/**
 * @param {number} id
 * @returns {Promise<Calls>}
 */
async function loadCalls(id) {
  const number = shardOfFunction(id);
  /** @type {Calls[]} */
  const shard = await load(`calls-${number}`, (unpacked) => unpacked.json());
  return shard[id - meta.functionShards[number]];
}

/**
 * @param {Calls} calls
 * @returns {number[][]}
 */
function sitesOf({ sites }) {
  const length = sites.length / CELLS_PER_SITE;
  return Array.from({ length }, (_, at) => sites.slice(at * CELLS_PER_SITE, (at + 1) * CELLS_PER_SITE));
}

/**
 * The `n` in the URL is a shortcut that may hold for one build only; the hash decides.
 * @returns {Promise<number>}
 */
async function wantedFunction() {
  const { params } = address();
  const [hash, hint] = [params.get("f"), await resolveFunction(params.get("n") ?? "")];
  if (hint !== undefined && briefs[hint][1] === hash) return hint;
  await loadFunctions("functions", meta.functionShards);
  return briefs.findIndex((brief) => brief[1] === hash);
}

/**
 * @param {number} id
 * @returns {HTMLElement}
 */
function functionPageLink(id) {
  return make("a", { href: functionPage(id), "data-f": String(id) }, briefs[id][0]);
}

/**
 * @param {number[][]} sites
 * @returns {Promise<HTMLElement[]>}
 */
async function drawSites(sites) {
  await loadFunctions(
    "functions",
    sites.map((site) => site[0]),
  );
  return sites.map(([caller, file, line, isInlined, observation, heat, cost, threshold]) => {
    const explanation =
      meta.observations[observation]?.[0] ?? "the machine code has this call, and no remark tells of it";
    const limit = threshold === null ? "" : `, threshold ${threshold}`;
    const numbers = cost !== null && ` (cost ${isInlined ? "" : "≥ "}${cost}${limit})`;
    const place = make("small", {}, sourceLink(placeLabel(file, line), { file, line }));
    return make(
      "div",
      { class: `r ${isInlined ? "passed" : "missed"}` },
      make("b", {}, heatLabel(heat ?? -1)),
      make("span", {}, isInlined ? "✓ inlined" : "✗ not inlined"),
      make("div", {}, place, " ", explanation, numbers),
      make("i", {}, functionPageLink(caller)),
    );
  });
}

/**
 * One level of the tree. Below a callee stand the calls inlined into it beforehand, and those inlined through it.
 * @param {Way[]} ways
 * @returns {Promise<HTMLElement>}
 */
async function drawTree(ways) {
  const branches = [...Map.groupBy(ways, (way) => way.slice(0, CELLS_PER_STEP).join()).values()];
  const list = make("ul", { class: "tree" });
  await drawInSteps(list, branches, 200, (some) => Promise.all(some.map(drawBranch)));
  return list;
}

/**
 * @param {Way[]} ways All start with the same call.
 * @returns {Promise<HTMLElement>}
 */
async function drawBranch(ways) {
  const [callee, file, line] = ways[0];
  const [calls] = await Promise.all([loadCalls(callee), loadFunctions("functions", [callee])]);
  const deeper = [...calls.inlined, ...ways.map((way) => way.slice(CELLS_PER_STEP)).filter((way) => way.length)];
  const place = line > 0 && make("small", {}, "at ", sourceLink(placeLabel(file, line), { file, line }));
  const item = make("li", {}, functionPageLink(callee), " ", place);
  if (deeper.length) {
    item.append(lazyFold("inlined into that", async (fold) => fold.append(await drawTree(deeper))));
  }
  return item;
}

/**
 * @param {number} id
 * @param {Calls} calls
 * @returns {HTMLElement}
 */
function drawFacts(id, { extent, size: [instructions, stack], copies }) {
  const [[name, hash, file, line], [full, symbol]] = [briefs[id], longNames[id]];
  const bytes = copies && `${grouped(copies[0])}, of ${counted(copies[1], "byte")} (${grouped(copies[2])} its own)`;
  /** @type {[string, Child][]} */
  const facts = [
    ["Full name", full && make("code", {}, full)],
    ["Symbol", symbol && make("code", {}, symbol)],
    ["Defined at", line > 0 && sourceLink(placeLabel(file, line), { file, line })],
    ["Inlining", extent],
    ["Instructions", instructions !== null && grouped(instructions)],
    ["Stack", stack !== null && counted(stack, "byte")],
    ["Inlined copies", bytes],
    ["Remarks", make("a", { href: siteLink(`explore.html?in=${hash}`) }, `Everything that happened in ${name}`)],
  ];
  const shown = facts.filter(([, value]) => value);
  return make("dl", {}, ...shown.flatMap(([label, value]) => [make("dt", {}, label), make("dd", {}, value)]));
}

/**
 * @param {string} heading
 * @param {number[][]} sites
 * @param {number} shown How many the reader has had drawn before.
 * @returns {Promise<Child[]>}
 */
async function drawSiteSection(heading, sites, shown) {
  if (!sites.length) return [];
  const advice = new Set(sites.filter((site) => !site[3]).flatMap((site) => meta.observations[site[4]]?.[1] ?? []));
  const rows = make("div");
  await drawInSteps(rows, sites, Math.max(50, shown), drawSites);
  const hints = Array.from(advice, (text) => make("p", {}, make("b", {}, "Try: "), ...prose(text)));
  return [make("h2", {}, `${heading} at ${counted(sites.length, "call")}`), ...hints, rows];
}

/**
 * Only the definition's line knows of a template's other instances, so every short name is needed.
 * @param {number} id
 * @param {number} shown
 * @returns {Promise<Child[]>}
 */
async function drawSiblings(id, shown) {
  await loadFunctions("functions", meta.functionShards);
  const [, , file, line] = briefs[id];
  const ids = [...briefs.keys()].filter(
    (other) => other !== id && briefs[other][2] === file && briefs[other][3] === line,
  );
  if (!line || !ids.length) return [];
  const list = make("ul");
  await drawInSteps(list, ids, Math.max(20, shown), async (some) => {
    await loadDistinctNames(some);
    return some.map((other) => make("li", {}, functionPageLink(other), " ", make("small", {}, variants[other])));
  });
  return [make("h2", {}, `${counted(ids.length, "other function")} from the same line`), list];
}

/** @type {number | undefined} The function whose facts and calls are drawn. */
let drawnFunction;

/**
 * @param {number} [shown] How long the reader had made the lists.
 * @returns {Promise<void>}
 */
async function showFunction(shown = 0) {
  await loadMeta();
  const id = await wantedFunction();
  if (id < 0) {
    byId("facts").replaceChildren(make("p", { class: "notice" }, "This report has no such function."));
    byId("name").textContent = "Function";
    byId("calls").replaceChildren();
    byId("machine").hidden = true;
    drawnFunction = shownListing = undefined;
    return;
  }
  const [calls] = await Promise.all([loadCalls(id), loadFunctions("names", [id]), loadDistinctNames([id])]);
  await Promise.all([id !== drawnFunction && drawFunction(id, calls, shown), showFunctionCode(calls.bodies ?? [], id)]);
}

/**
 * @param {number} id
 * @param {Calls} calls
 * @param {number} shown
 * @returns {Promise<void>}
 */
async function drawFunction(id, calls, shown) {
  drawnFunction = id;
  const sites = sitesOf(calls);
  const { inlined = [], remaining = [] } = Object.groupBy(sites, (site) => (site[3] ? "inlined" : "remaining"));
  const tree = calls.inlined.length ? [make("h2", {}, "Inlined into it"), await drawTree(calls.inlined)] : [];
  const sections = [
    ...(await drawSiteSection("Not inlined", remaining, shown)),
    ...(await drawSiteSection("Inlined", inlined, shown)),
  ];
  document.title = byId("name").textContent = distinctName(id);
  byId("facts").replaceChildren(drawFacts(id, calls));
  byId("calls").replaceChildren(make("div", {}, ...sections, ...tree));
  byId("calls").append(make("div", {}, ...(await drawSiblings(id, shown))));
}

/** @returns {Promise<void>} */
function startFunction() {
  watchFunctionCode(showFunction);
  return followAddressWith(async (place) => {
    await showFunction(place?.shown);
    await returnToListPlace(place);
  });
}
