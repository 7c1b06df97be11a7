// Loads a function's machine code. `src/report/site/data/code.rs` writes it.

/**
 * @typedef {{ name: string, facts: string, purpose: string, isMain: boolean, isVector: boolean,
 *   parent: number | null, file: number, line: number, loop?: string, copy?: string }} Bracket
 * @typedef {{ function: number, isSampled: boolean, steps: number[], texts: number[], stacks: number[],
 *   loops: number[], jumps: Record<number, number>, callees: Record<number, number>,
 *   samples: Record<number, number>, frames: number[][], brackets: Bracket[] }} BodyData
 * @typedef {{ texts: [intel: string, att: string, gloss: number, packedBits: number][], glosses: string[],
 *   sources: Record<number, Record<number, string>>, bodies: Record<number, BodyData> }} CodeShard
 * @typedef {[id: number, owner: number, ordinal: number]} BodyName The owner is the function whose code it is.
 * @typedef {{ owner: number, file: number, line: number, column: number }} Frame The owner is -1 where unknown.
 * @typedef {{ offset: number, intel: string, att: string, gloss: string, isPacked: boolean, frames: Frame[],
 *   brackets: Bracket[], samples: number, jump?: number, callee?: number }} Instruction
 * @typedef {{ id: number, key: string, owner: number, isSampled: boolean, instructions: Instruction[],
 *   sources: CodeShard["sources"] }} MachineCode
 */

const CELLS_PER_FRAME = 4;

/**
 * @param {BodyName} name Its owner must be in `briefs`.
 * @returns {Promise<MachineCode>}
 */
async function loadMachineCode(name) {
  const [id] = name;
  const number = meta.codeShards.findLastIndex((first) => first <= id);
  /** @type {CodeShard} */
  const shard = await load(`code-${number}`, (unpacked) => unpacked.json());
  const body = shard.bodies[id];
  const stacks = body.frames.map(readFrames);
  const nests = body.brackets.map((bracket) => nestOf(bracket, body.brackets));
  let offset = 0;
  const instructions = body.steps.map((step, at) => {
    const [intel, att, gloss, packedBits] = shard.texts[body.texts[at]];
    offset += step;
    return {
      offset,
      intel,
      att,
      gloss: shard.glosses[gloss],
      isPacked: packedBits > 0,
      frames: stacks[body.stacks[at]],
      brackets: nests[body.loops[at]] ?? [],
      samples: body.samples[at] ?? 0,
      jump: body.jumps[at],
      callee: body.callees[at],
    };
  });
  const owners = stacks.flat().map((frame) => frame.owner);
  await loadFunctions("functions", [...owners.filter((owner) => owner >= 0), ...Object.values(body.callees)]);
  return {
    id,
    key: bodyKey(name),
    owner: body.function,
    isSampled: body.isSampled,
    instructions,
    sources: shard.sources,
  };
}

/**
 * @param {number[]} cells
 * @returns {Frame[]} Outermost first.
 */
function readFrames(cells) {
  return Array.from({ length: cells.length / CELLS_PER_FRAME }, (_, position) => {
    const [owner, file, line, column] = cells.slice(position * CELLS_PER_FRAME);
    return { owner, file, line, column };
  });
}

/**
 * @param {Bracket} bracket
 * @param {Bracket[]} brackets
 * @returns {Bracket[]} The loops around it, outermost first, and then itself.
 */
function nestOf(bracket, brackets) {
  const nest = [bracket];
  while (nest[0].parent !== null) nest.unshift(brackets[nest[0].parent]);
  return nest;
}

/**
 * The innermost line in the project, or else the innermost; as `home_line` in `src/report/assembly`.
 * @param {Frame[]} frames
 * @returns {Frame | undefined}
 */
function homeFrame(frames) {
  const placed = frames.filter((frame) => frame.line > 0);
  return placed.findLast((frame) => !meta.files[frame.file].external) ?? placed.at(-1);
}

/**
 * What the address calls a body: its function's hash, and a number where several share that, as clones do.
 * @param {BodyName} name
 * @returns {string}
 */
function bodyKey([, owner, ordinal]) {
  return briefs[owner][1] + (ordinal > 0 ? `.${ordinal}` : "");
}

/**
 * What the address calls an instruction. The hash tells when another build has put something else at its offset.
 * @param {Instruction} instruction
 * @returns {string}
 */
function instructionKey({ offset, intel }) {
  return `${offset.toString(16)}-${hashOf(intel).slice(-3)}`;
}

/**
 * @param {HTMLElement} select
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
function fillSelect(select, options, chosen) {
  select.replaceChildren(
    ...options.map(([value, label]) => make("option", { value, selected: value === chosen ? "" : undefined }, label)),
  );
}

/**
 * @param {Instruction[]} instructions
 * @returns {number}
 */
function samplesOf(instructions) {
  return instructions.reduce((sum, instruction) => sum + instruction.samples, 0);
}

/**
 * @param {number} samples
 * @returns {string}
 */
function shareOfRun(samples) {
  return heatLabel(Math.max(Math.floor((FULL_HEAT * samples) / (meta.wholeRun || 1)), Math.sign(samples)));
}

/**
 * Such as `12 instructions, 4 packed · 3.1% of the run`.
 * @param {MachineCode} code
 * @param {Instruction[]} instructions
 * @returns {string}
 */
function describeInstructions(code, instructions) {
  const packed = instructions.filter((instruction) => instruction.isPacked).length;
  const share = code.isSampled ? ` · ${shareOfRun(samplesOf(instructions))} of the run` : "";
  return `${counted(instructions.length, "instruction")}${packed ? `, ${grouped(packed)} packed` : ""}${share}`;
}

/** @returns {boolean} The address decides, and without it the reader's last choice. */
function wantsAtt() {
  return (address().params.get("syntax") ?? saved.get("syntax")) === "att";
}

function switchSyntax() {
  const syntax = wantsAtt() ? "intel" : "att";
  saved.set("syntax", syntax);
  setParams({ syntax }, "replace");
}

/**
 * @param {HTMLElement} control
 * @param {MachineCode} code
 */
function showSyntax(control, code) {
  control.textContent = `Syntax: ${wantsAtt() ? "AT&T" : "Intel"}`;
  control.hidden = !code.instructions[0]?.att;
  if (wantsAtt()) setParams({ syntax: "att" }, "replace");
}
