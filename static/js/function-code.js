// All of a function's machine code, on its page.

/**
 * @param {BodyName[]} bodies Of the function and its clones.
 * @param {number} id
 * @returns {Promise<void>}
 */
async function showFunctionCode(bodies, id) {
  const wanted = address().params.get("asm");
  byId("machine").hidden = !bodies.length;
  if (!bodies.length) {
    if (wanted || address().params.has("at")) notify("address", "This function has no machine code any more.");
    return replaceListing(byId("machine-code"), undefined);
  }
  const owners = bodies.map(([, owner]) => owner);
  await loadDistinctNames(owners);
  const named = bodies.find((name) => bodyKey(name) === wanted);
  const body = named ?? bodies.find(([, owner]) => owner === id) ?? bodies[0];
  if (wanted && !named) setParams({ asm: null, at: null }, "replace");
  /** @type {[string, string][]} */
  const options = namesInMenu(owners).map((name, at) => [bodyKey(bodies[at]), name]);
  fillSelect(byId("machine-body"), options, bodyKey(body));
  byId("machine-body").hidden = bodies.length < 2;

  const isSameCode = shownListing?.code.id === body[0];
  if (!isSameCode || shownListing?.isAtt !== wantsAtt()) {
    const code = await loadMachineCode(body);
    const options = { footer: byId("machine-stack"), withSource: true, frameOf: homeFrame, onPoint: markSameLine };
    replaceListing(byId("machine-code"), new Listing(code, options));
    byId("machine-summary").textContent = describeInstructions(code, code.instructions);
    showSyntax(byId("machine-syntax"), code);
  }
  const listing = /** @type {Listing} */ (shownListing);
  const bodyIsGone =
    wanted && !named && "The version of this function that the link names is gone, so this is another.";
  byId("machine-notice").textContent = bodyIsGone || (listing.dropAbsentChoice() ? INSTRUCTION_IS_GONE : "");
  const [hot] = listing.positionsWhere((instruction) => instruction.samples === listing.hottest);
  if (!listing.showChosen() && !isSameCode) listing.reveal(hot ?? 0);
}

/** @param {Instruction | undefined} instruction */
function markSameLine(instruction) {
  const home = instruction && homeFrame(instruction.frames);
  /** @type {(other: Instruction) => boolean} */
  const isOnLine = ({ frames }) => frames.some(({ file, line }) => file === home?.file && line === home.line);
  shownListing?.mark("pointed", shownListing.positionsWhere(isOnLine));
}

/** @param {() => unknown} redraw */
function watchFunctionCode(redraw) {
  byId("machine-syntax").addEventListener("click", () => {
    switchSyntax();
    redraw();
  });
  byId("machine-body").addEventListener("change", ({ target }) => {
    setParams({ asm: /** @type {HTMLSelectElement} */ (target).value, at: null }, "push");
    redraw();
  });
}
