// The sets of instructions that one function has of some lines: each inlined copy of them, and each of their loops.

/**
 * @typedef {object} Copy
 * @property {string} copy Its name in the address. Empty for all copies of the lines together.
 * @property {string} loop Empty unless it is a loop.
 * @property {string} label
 * @property {number[]} positions
 * @property {boolean} [isVector]
 */

/**
 * @param {{ file: number, line: number }} place
 * @returns {boolean}
 */
function isInThisFile({ file, line }) {
  return file === thisFile && line > 0;
}

/**
 * @param {{ file: number, line: number }} place
 * @param {number[]} lines The first and the last.
 * @returns {boolean}
 */
function isOnLines(place, [first, last]) {
  return isInThisFile(place) && place.line >= first && place.line <= last;
}

/**
 * @param {Instruction} instruction
 * @param {number[]} lines
 * @returns {Frame[] | undefined} The calls through which those lines were inlined, if it comes from them.
 */
function callsDownTo({ frames }, lines) {
  const depth = frames.findIndex((frame) => isOnLines(frame, lines));
  return depth < 0 ? undefined : frames.slice(0, depth);
}

/**
 * As `copy_key` in `src/report/site/code_links.rs`.
 * @param {Frame[]} calls
 * @returns {string}
 */
function copyKey(calls) {
  return calls.reduce((key, call) => `${key}_${call.line}.${call.column}`, "c");
}

/**
 * @param {string} key
 * @returns {string} Such as `inlined at line 12:5 → 40:9`.
 */
function describeCopy(key) {
  const [path, ordinal] = key.split("-");
  const calls = path
    .split("_")
    .slice(1)
    .map((call) => call.replace(/\.0$/, "").replace(".", ":"));
  return (calls.length ? `inlined at line ${calls.join(" → ")}` : "not inlined") + (ordinal ? ` #${ordinal}` : "");
}

/**
 * @param {MachineCode} code
 * @param {number[]} lines
 * @returns {Copy[]} All of them together first. Empty where no instruction comes from the lines.
 */
function copiesOfLines({ instructions }, lines) {
  const positions = [...instructions.keys()].filter((at) => callsDownTo(instructions[at], lines));
  const byCalls = Map.groupBy(positions, (at) => copyKey(callsDownTo(instructions[at], lines) ?? []));
  const label = byCalls.size > 1 ? `all ${byCalls.size} copies` : "the line alone";
  const each = Array.from(byCalls, ([copy, positions]) => ({ copy, loop: "", label: describeCopy(copy), positions }));
  return positions.length ? [{ copy: "", loop: "", label, positions }, ...each] : [];
}

/**
 * @param {MachineCode} code
 * @param {number[]} lines
 * @param {string | null} wanted A loop that counts wherever it starts, as a helper's does at the line that calls it.
 * @returns {Copy[]} Each without the loops inside it.
 */
function copiesOfLoops({ instructions }, lines, wanted) {
  /** @type {Map<string, Copy>} */
  const loops = new Map();
  instructions.forEach(({ brackets }, at) => {
    const bracket = brackets.at(-1);
    if (!bracket?.loop || !(bracket.loop === wanted || isOnLines(bracket, lines))) return;
    const { loop, copy = "", isMain, isVector } = bracket;
    const known = loops.get(`${loop} ${copy}`) ?? { loop, copy, label: "", positions: [] };
    loops.set(`${loop} ${copy}`, known);
    known.positions.push(at);
    if (!isMain && known.label) return;
    const place = `${lines[0] < lines[1] ? ` of line ${bracket.line}` : ""}${copy === "c" ? "" : `, ${describeCopy(copy)}`}`;
    Object.assign(known, { isVector, label: `${isVector ? "vector" : "scalar"} loop${place}` });
  });
  for (const alike of Map.groupBy(loops.values(), ({ label }) => label).values()) {
    if (alike.length > 1) alike.forEach((loop, at) => (loop.label += ` (${at + 1} of ${alike.length})`));
  }
  return [...loops.values()];
}
