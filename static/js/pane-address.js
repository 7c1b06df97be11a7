// Which code the address of a source page means: `?asm=FUNCTION&copy=CALLS&loop=FINDING&at=INSTRUCTION#L42`.
// An empty `asm` asks for the chosen row's own code, and an empty `loop` for the loop that the line's mark tells of.

/**
 * @typedef {object} Wish
 * @property {BodyName} [body]
 * @property {string | null} [copy]
 * @property {string | null} [loop] Empty for any loop of the line.
 * @property {CodeTarget | null} [own] The chosen row's code, which settles what the rest leaves open.
 * @property {boolean} [isVector] Which to take of several copies of a loop.
 * @property {number} [context] A function that the code must have come through.
 * @property {string} [complaint] Why `body` is not the one that was asked for.
 */

/** How many functions the search for the one that a row's function was inlined into looks at. */
const MOST_HOSTS = 200;

/**
 * @param {number[]} lines The first and the last.
 * @returns {Promise<BodyName[]>}
 */
async function bodiesOfLines([first, last]) {
  const name = `lines-${root.dataset.stem}-${partOf(Number(root.dataset.first))}`;
  /** @type {[Record<string, BodyName[]>, unknown]} */
  const [byLine] = await Promise.all([load(name, (data) => data.json()), loadMeta()]);
  const within = Object.entries(byLine).filter(([line]) => Number(line) >= first && Number(line) <= last);
  const bodies = [...new Map(within.flatMap(([, names]) => names.map((name) => [name[0], name]))).values()];
  await loadDistinctNames(bodies.map(([, owner]) => owner));
  return bodies;
}

/**
 * @param {number} line
 * @returns {Promise<Row | undefined>} The chosen row, or the finding behind the line's mark.
 */
async function rowThatAsks(line) {
  const [element, { params }] = [all("#code .r.chosen")[0], address()];
  const key = params.get("r");
  if (!element && !key && params.get("loop") !== "") return undefined;
  const rows = byImportance(await loadLineRows(line));
  if (element) return rows.find((row) => handleOf(row) === handleOf(element));
  return rows.find((row) => (key ? hasKey(row, key) : row.finding?.guidance.topic === "loop"));
}

/**
 * A remark is made in a function that may itself be inlined later.
 * @param {number} context
 * @param {BodyName[]} bodies
 * @returns {Promise<BodyName | undefined>}
 */
async function bodyThatHolds(context, bodies) {
  const hosts = new Set([context]);
  for (const id of hosts) {
    await loadFunctions("functions", [id]);
    const own = bodies.find(([, owner]) => owner === id) ?? bodies.find(([, it]) => briefs[it][1] === briefs[id][1]);
    if (own) return own;
    const callers = sitesOf(await loadCalls(id)).flatMap(([caller, , , isInlined]) => (isInlined ? [caller] : []));
    callers.slice(0, MOST_HOSTS - hosts.size).forEach((caller) => hosts.add(caller));
  }
  return undefined;
}

/**
 * @param {Row} row
 * @param {BodyName[]} bodies
 * @returns {Promise<Wish>}
 */
async function wishOfRow(row, bodies) {
  const { finding, type } = row;
  // With a context as a filter, a finding's row stands for its copy there.
  const filtered = contextsOf(row).find((id) => briefs[id][1] === address().params.get("in"));
  const context = filtered ?? row.context;
  const body = bodies.find(([id]) => id === finding?.code?.body);
  if (finding?.code && body && context === row.context) return { ...finding.code, body };

  const holder = await bodyThatHolds(context, bodies);
  const name = briefs[context][0];
  if (!holder) return { complaint: `The site has no code of this line in ${name}, so this is another function's.` };
  if ((finding?.guidance.topic ?? type.topic) !== "loop") return { body: holder, context };

  // A remark on a loop stands at the column of that loop's finding.
  const atColumn = (await loadLineRows(row.line)).filter(({ column }) => column === row.column);
  const loop = finding ?? atColumn.find((other) => other.finding?.guidance.topic === "loop")?.finding;
  const isOnVectors = !finding && type.pass.includes("vect") && type.kind !== "analysis";
  const isVector = isOnVectors ? type.kind === "passed" : loop !== undefined && !loop.missedIn.includes(context);
  const isGone = loop?.code?.body === holder[0] && !loop.code.loop;
  return { body: holder, context, loop: isGone ? null : "", own: loop?.code, isVector };
}

/**
 * @param {number[]} lines
 * @param {BodyName[]} bodies Of those lines, the hottest first.
 * @returns {Promise<Wish>} It has a body unless the lines have none.
 */
async function wishOfAddress(lines, bodies) {
  const { params } = address();
  const [key, copy, loop] = [params.get("asm"), params.get("copy"), params.get("loop")];
  const row = bodies.length ? await rowThatAsks(lines[0]) : undefined;
  const named = bodies.find((name) => bodyKey(name) === key);
  /** @type {Wish} */
  let wish = { body: named, copy, loop, own: row?.finding?.code };
  if (!named) wish = row ? await wishOfRow(row, bodies) : { loop: key ? null : loop };
  if (key && !named)
    wish.complaint = "The function that this link names has no code of this line, so this is another's.";
  return { ...wish, body: wish.body ?? bodies.find(([id]) => id === shownListing?.code.id) ?? bodies[0] };
}

/**
 * @param {Wish} wish
 * @param {Copy[]} copies
 * @returns {Copy[]} The copies of the loop that it means. None where it could mean several loops.
 */
function loopsMeant({ loop, own }, copies) {
  const byLoop = Map.groupBy(
    copies.filter((it) => it.loop),
    (it) => it.loop,
  );
  if (loop !== "") return byLoop.get(loop ?? "") ?? [];
  return byLoop.get(own?.loop ?? "") ?? (byLoop.size === 1 ? [...byLoop.values()][0] : []);
}

/**
 * @param {Wish} wish
 * @param {Copy[]} copies
 * @param {MachineCode} code
 * @returns {{ chosen: Copy | undefined, complaint?: string }}
 */
function grant(wish, copies, code) {
  const { copy, loop, own, isVector, context } = wish;
  const [loops, ofLines] = [loopsMeant(wish, copies), copies.filter((it) => !it.loop)];
  const fitting = [loops, ofLines, copies].find((some) => some.length) ?? [];
  const named = fitting.find((it) => it.copy === copy);
  const ofRow = copy && own?.body === code.id ? fitting.find((it) => it.copy === own.copy) : undefined;

  /** @type {(candidate: Copy) => boolean} */
  const comesThroughContext = ({ copy, positions }) =>
    copy !== "" && positions.some((at) => code.instructions[at].frames.some(({ owner }) => owner === context));
  const isInlined = context !== undefined && briefs[context][1] !== briefs[code.owner][1];
  const candidates = isInlined && fitting.some(comesThroughContext) ? fitting.filter(comesThroughContext) : fitting;
  const chosen = named ?? ofRow ?? candidates.find((it) => it.loop && it.isVector === isVector) ?? candidates[0];

  if (loop && !loops.length)
    return { chosen, complaint: "This function does not have that loop, so this is the line's code." };
  if (!copy || named || !chosen) return { chosen };
  return { chosen, complaint: `That inlined copy has moved, or has no code here. This is: ${chosen.label}.` };
}
