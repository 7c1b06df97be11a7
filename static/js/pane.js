// The machine code beside a source page. The address holds all that it shows.

/** Counts the updates, so that a slow load gives way to a later one. */
let paneTurn = 0;
/** What the pane shows, as the address spells it. The notice holds, and the listing stays put, while this is the same. */
let shownCode = "";

/** @returns {boolean} */
function isPaneOpen() {
  return address().params.has("asm") && document.getElementById("pane") !== null;
}

/** @returns {string} */
function codeInAddress() {
  const { params, fragment } = address();
  return [fragment, ...["asm", "copy", "loop"].map((name) => params.get(name))].join();
}

/** Makes the pane show what the address says, and the address say exactly what the pane shows. */
async function updatePane() {
  const pane = document.getElementById("pane");
  if (!pane) return;
  pane.hidden = !isPaneOpen();
  root.classList.toggle("with-pane", !pane.hidden);
  byId("show-code").setAttribute("aria-expanded", String(!pane.hidden));
  const turn = ++paneTurn;
  const isSameCode = shownCode === codeInAddress();
  if (!isSameCode) byId("pane-notice").replaceChildren();
  if (pane.hidden) {
    shownCode = "";
    return showListing(undefined);
  }

  delete pane.dataset.state;
  const lines = chosenLinesInPart() ?? [0, 0];
  const bodies = await bodiesOfLines(lines);
  const wish = await wishOfAddress(lines, bodies);
  const { body } = wish;
  const code = !body || body[0] === shownListing?.code.id ? shownListing?.code : await loadMachineCode(body);
  if (turn !== paneTurn) return;

  const [first, last] = lines;
  byId("pane-title").textContent = first === last ? `Line ${first}` : `Lines ${first}–${last}`;
  if (!first) byId("pane-title").textContent = "Machine code";
  for (const control of all("#pane-body, #pane-copy, #pane-previous, #pane-next")) control.hidden = !body;
  if (code && (code !== shownListing?.code || wantsAtt() !== shownListing.isAtt)) showListing(code);
  for (const control of all("#pane-syntax, #pane-function")) control.hidden = !code;
  if (code) showSyntax(byId("pane-syntax"), code);
  if (body && shownListing) {
    /** @type {(at: number) => string} */
    const more = (at) => (bodies.length > 1 ? ` (${at + 1} of ${bodies.length})` : "");
    const names = namesInMenu(bodies.map(([, owner]) => owner));
    fillSelect(
      byId("pane-body"),
      names.map((name, at) => [bodyKey(bodies[at]), `in ${name}${more(at)}`]),
      bodyKey(body),
    );
    showCopy(shownListing, wish, lines, isSameCode);
  } else {
    shownListing?.mark("own", []);
    byId("pane-summary").textContent =
      `${first ? "No instruction comes from here. " : ""}Choose a line that has ▸ or a label beside its number.`;
  }
  shownCode = codeInAddress();
  pane.dataset.state = "done";
}

/** @param {MachineCode | undefined} code */
function showListing(code) {
  all("#code [data-tint]").forEach((line) => delete line.dataset.tint);
  markSourceOf(undefined);
  /** @type {ListingOptions} */
  const options = {
    footer: byId("pane-stack"),
    withSource: false,
    frameOf: (frames) => frames.findLast(isInThisFile),
    onPoint: markSourceOf,
    onChoose: (instruction) => sourceLinesOf(instruction).at(-1)?.scrollIntoView({ block: "nearest" }),
  };
  replaceListing(byId("pane-code"), code && new Listing(code, options));
  if (!code) return;
  byId("pane-function").setAttribute("href", `${functionPage(code.owner)}&asm=${code.key}`);
  for (const [place, tint] of shownListing?.tints ?? []) {
    const [file, line] = place.split(":");
    if (Number(file) === thisFile) document.getElementById(`L${line}`)?.setAttribute("data-tint", String(tint));
  }
}

/**
 * Marks the instructions of the copy or loop that was asked for.
 * @param {Listing} listing
 * @param {Wish} wish
 * @param {number[]} lines
 * @param {boolean} staysPut
 */
function showCopy(listing, wish, lines, staysPut) {
  const { code } = listing;
  const ofLines = copiesOfLines(code, lines);
  const copies = [...ofLines, ...copiesOfLoops(code, lines, wish.loop ?? null)];
  const { chosen, complaint } = grant(wish, copies, code);
  // An instruction means nothing in another function.
  if (wish.complaint) setParams({ at: null }, "replace");
  setParams({ asm: code.key, copy: chosen?.copy || null, loop: chosen?.loop || null }, "replace");
  const isInstructionGone = listing.dropAbsentChoice();
  const notice = wish.complaint || complaint || (isInstructionGone && INSTRUCTION_IS_GONE);
  if (notice) byId("pane-notice").textContent = notice;

  // A line's only copy is the same as all of them.
  const offered = copies.filter((copy) => ofLines.length !== 2 || copy !== ofLines[1]);
  /** @type {(copy: Copy | undefined) => string} */
  const value = (copy) => `${copy?.copy} ${copy?.loop}`;
  fillSelect(
    byId("pane-copy"),
    offered.map((copy) => [value(copy), copy.label]),
    value(chosen),
  );
  byId("pane-copy").hidden = offered.length < 2;

  const own = chosen?.positions ?? [];
  listing.mark("own", own);
  const runs = runStarts(listing);
  const summary = describeInstructions(
    code,
    own.map((at) => code.instructions[at]),
  );
  byId("pane-summary").textContent = chosen
    ? `${chosen.loop ? "The loop: " : ""}${summary}${runs.length > 1 ? ` · in ${runs.length} runs` : ""}`
    : "No instruction is left of this line. The listing is at the next line that has one.";
  byId("pane-previous").hidden = byId("pane-next").hidden = runs.length < 2;
  if (listing.showChosen() || staysPut) return;
  if (chosen) revealBest(listing, own, lines);
  else revealNextLine(listing, lines[1]);
}

/**
 * Goes to where the time is spent, or else to the main loop.
 * @param {Listing} listing
 * @param {number[]} own
 * @param {number[]} lines
 */
function revealBest(listing, own, lines) {
  /** @type {(at: number) => number} */
  const weight = (at) => {
    const { samples, brackets } = listing.code.instructions[at];
    const loop = brackets.at(-1);
    return 8 * samples + (loop?.isMain ? 1 + (isOnLines(loop, lines) ? 2 : 0) + (loop.isVector ? 4 : 0) : 0);
  };
  const best = own.reduce((most, at) => (weight(at) > weight(most) ? at : most));
  const loop = listing.code.instructions[best].brackets.at(-1);
  const top = loop && listing.extents.get(loop)?.first;
  const isTopNear = top !== undefined && best - top < listing.element.clientHeight / 40;
  listing.reveal(best);
  listing.scrollTo(isTopNear ? top : best);
}

/**
 * A loop that was unrolled leaves only the code of its body.
 * @param {Listing} listing
 * @param {number} line
 */
function revealNextLine(listing, line) {
  const below = listing.code.instructions.map(({ frames }) =>
    Math.min(...frames.filter((frame) => isInThisFile(frame) && frame.line > line).map((frame) => frame.line)),
  );
  const nearest = below.indexOf(below.reduce((least, next) => Math.min(least, next), Infinity));
  listing.reveal(nearest);
  listing.scrollTo(nearest);
}

/**
 * @param {Listing} listing
 * @returns {number[]} The first of each unbroken run of marked instructions.
 */
function runStarts(listing) {
  const own = listing.marks.get("own") ?? new Set();
  return [...own].filter((at) => !own.has(at - 1));
}

/**
 * @param {Instruction | undefined} instruction
 * @returns {HTMLElement[]} Outermost first.
 */
function sourceLinesOf(instruction) {
  const frames = instruction?.frames.filter(isInThisFile) ?? [];
  return frames.flatMap(({ line }) => document.getElementById(`L${line}`) ?? []);
}

/** @param {Instruction | undefined} instruction */
function markSourceOf(instruction) {
  all("#code .pointed").forEach((line) => line.classList.remove("pointed"));
  sourceLinesOf(instruction).forEach((line) => line.classList.add("pointed"));
}

/** @param {HTMLElement | null} line */
function markInstructionsOf(line) {
  const number = Number(line?.id.slice(1));
  const positions = line && shownListing?.positionsWhere((one) => callsDownTo(one, [number, number]) !== undefined);
  shownListing?.mark("pointed", positions ?? []);
}
