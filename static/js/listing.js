// Draws a function's instructions, in the same form as `templates/parts/excerpt.html`.

/**
 * @typedef {object} ListingOptions
 * @property {HTMLElement} footer Tells of the instruction that is pointed at.
 * @property {boolean} withSource Whether rows quote their source line.
 * @property {(frames: Frame[]) => Frame | undefined} frameOf The line that a row is labelled with.
 * @property {(instruction: Instruction | undefined) => void} onPoint
 * @property {(instruction: Instruction) => void} [onChoose]
 */

/** @typedef {{ body: number, at: number, top: number, hasFocus: boolean }} ListingPlace Where one row is in its box. */

const ROWS_PER_BLOCK = 40;
/** Milliseconds until the blocks that are out of sight begin to be drawn. */
const FILL_DELAY = 300;
const BLOCKS_PER_FILL = 5;
const MOST_BRACKETS = 5;
const WARMTH_STEPS = 5;
const LINE_TINTS = 6;
const INSTRUCTION_IS_GONE = "The instruction that this link names is not in this function any more.";

/** @type {Listing | undefined} */
let shownListing;

/**
 * @param {{ file: number, line: number }} place
 * @returns {string}
 */
function lineKey({ file, line }) {
  return `${file}:${line}`;
}

/**
 * @param {{ file: number, line: number }} place
 * @returns {string} Without the file's folders.
 */
function shortPlace({ file, line }) {
  return `${meta.files[file].name.replace(/.*\//, "")}:${line}`;
}

/**
 * Lines take turns in the order of their first instructions, so that neighbours differ.
 * @param {Instruction[]} instructions
 * @returns {Map<string, number>}
 */
function tintsOfLines(instructions) {
  const stacks = [...new Set(instructions.map((instruction) => instruction.frames))];
  const lines = new Set(stacks.flat().map(lineKey));
  return new Map(Array.from(lines, (line, turn) => [line, turn % LINE_TINTS]));
}

/**
 * Puts a listing in the place of the one that is shown. The same code in another syntax stays where it was.
 * @param {HTMLElement} box
 * @param {Listing | undefined} listing
 */
function replaceListing(box, listing) {
  const place = shownListing?.describePlace();
  shownListing = listing;
  box.replaceChildren(listing?.element ?? "");
  if (place) listing?.returnTo(place);
}

/** A long function is drawn block by block, starting with what the reader asked for. */
class Listing {
  /**
   * @param {MachineCode} code
   * @param {ListingOptions} options
   */
  constructor(code, options) {
    const { instructions } = code;
    this.code = code;
    this.options = options;
    this.isAtt = wantsAtt();
    /** @type {(HTMLElement | undefined)[]} */
    this.rows = [];
    /** @type {Map<string, Set<number>>} The positions that have each class. */
    this.marks = new Map();
    this.hottest = instructions.reduce((most, { samples }) => Math.max(most, samples), 1);
    /** @type {Map<Bracket, { first: number, last: number }>} */
    this.extents = new Map();
    let depth = 0;
    instructions.forEach(({ brackets }, at) => {
      depth = Math.max(depth, brackets.length);
      brackets.forEach((one) => this.extents.set(one, { first: this.extents.get(one)?.first ?? at, last: at }));
    });
    this.tints = tintsOfLines(instructions);
    this.blocks = Array.from({ length: Math.ceil(instructions.length / ROWS_PER_BLOCK) }, () => make("div"));
    const classes = `listing${code.isSampled ? " sampled" : ""}${options.withSource ? " with-source" : ""}`;
    const attributes = { class: classes, tabindex: "0", role: "group", "aria-label": "Instructions" };
    this.element = make("div", attributes, ...this.blocks);
    this.element.style.setProperty("--depth", String(Math.min(depth, MOST_BRACKETS)));
    this.element.addEventListener("mouseover", (event) => this.point(this.positionOf(event)));
    this.element.addEventListener("mouseleave", () => this.point(this.chosen()));
    this.element.addEventListener("click", (event) => this.onClick(event));
    this.element.addEventListener("keydown", (event) => this.onKey(event));
    // The rest waits until what was asked for is on the screen.
    requestAnimationFrame(() => this.fillLater(this.blocks.length > BLOCKS_PER_FILL ? FILL_DELAY : 0));
  }

  /** @param {number} block */
  fill(block) {
    if (!this.blocks[block] || this.blocks[block].firstChild) return;
    const end = Math.min((block + 1) * ROWS_PER_BLOCK, this.code.instructions.length);
    for (let at = block * ROWS_PER_BLOCK; at < end; at++) {
      this.blocks[block].append(...this.drawLoopNames(at), (this.rows[at] = this.drawRow(at)));
    }
  }

  /** @param {number} delay */
  fillLater(delay) {
    setTimeout(() => {
      const next = this.blocks.findIndex((block) => !block.firstChild);
      if (next < 0 || !this.element.isConnected) return;
      for (let block = next; block < next + BLOCKS_PER_FILL; block++) this.fill(block);
      this.fillLater(10);
    }, delay);
  }

  /**
   * @param {Bracket[]} brackets
   * @param {(bracket: Bracket) => string} shape
   * @returns {HTMLElement}
   */
  drawBrackets(brackets, shape) {
    const bars = brackets.slice(-MOST_BRACKETS).map((bracket) => {
      const title = `${bracket.name} of ${placeLabel(bracket.file, bracket.line)}: ${bracket.facts}`;
      return make("i", { class: `${bracket.isVector ? "vector " : ""}${shape(bracket)}`, title });
    });
    return make("span", { class: "brackets" }, ...bars);
  }

  /**
   * @param {number} at
   * @returns {HTMLElement[]} A heading for each loop that starts here.
   */
  drawLoopNames(at) {
    const { brackets } = this.code.instructions[at];
    return brackets.flatMap((bracket, depth) => {
      if (this.extents.get(bracket)?.first !== at) return [];
      const bars = this.drawBrackets(brackets.slice(0, depth + 1), (other) => (other === bracket ? "opens" : ""));
      const place = bracket.line > 0 ? [" of ", this.lineLink(shortPlace(bracket), bracket)] : [];
      const purpose = bracket.name !== "Loop" && make("small", {}, bracket.purpose);
      const name = make("span", {}, make("strong", {}, bracket.name), ...place, ` · ${bracket.facts} `, purpose);
      return [make("div", { class: "loop-name" }, make("b"), bars, name)];
    });
  }

  /**
   * @param {string} text
   * @param {{ file: number, line: number, copy?: string, loop?: string }} place
   * @returns {HTMLElement} A link to the line or loop, with this function's code beside it.
   */
  lineLink(text, { file, line, copy, loop }) {
    const query = `?asm=${this.code.key}${copy ? `&copy=${copy}` : ""}${loop ? `&loop=${loop}` : ""}`;
    return sourceLink(text, { file, line, query }, { title: placeLabel(file, line), tabindex: "-1" });
  }

  /**
   * @param {Frame[]} frames
   * @param {Frame} frame One of them.
   * @param {string} text
   * @returns {HTMLElement}
   */
  frameLink(frames, frame, text) {
    const outermost = frames.findIndex((other) => lineKey(other) === lineKey(frame));
    return this.lineLink(text, { ...frame, copy: outermost > 0 ? copyKey(frames.slice(0, outermost)) : undefined });
  }

  /**
   * @param {number} at
   * @returns {HTMLElement}
   */
  drawRow(at) {
    const { offset, intel, att, gloss, isPacked, brackets, samples } = this.code.instructions[at];
    const [mnemonic, ...operands] = ((this.isAtt && att) || intel).split(" ");
    const target = this.drawTarget(at);
    const warmth = samples > 0 ? `w${Math.ceil((WARMTH_STEPS * samples) / this.hottest)}` : undefined;
    const row = make(
      "div",
      { class: isPacked ? "op packed" : "op", "data-at": String(at) },
      make("b", { class: warmth }, samples > 0 && shareOfRun(samples)),
      this.drawBrackets(brackets, (bracket) => (this.extents.get(bracket)?.last === at ? "closes" : "")),
      make("span", { class: "offset" }, offset.toString(16)),
      make("code", {}, make("strong", {}, mnemonic), ["", ...operands].join(" "), target && " ", target),
      make("span", { class: "gloss" }, gloss),
      this.drawOrigin(at),
    );
    for (const [name, positions] of this.marks) row.classList.toggle(name, positions.has(at));
    return row;
  }

  /**
   * @param {number} at
   * @returns {HTMLElement | undefined}
   */
  drawTarget(at) {
    const { jump, callee } = this.code.instructions[at];
    if (callee !== undefined) return Object.assign(functionPageLink(callee), { tabIndex: -1 });
    if (jump === undefined) return undefined;
    const offset = this.code.instructions[jump].offset.toString(16);
    const attributes = { type: "button", class: "jump", "aria-label": `Follow the jump to ${offset}`, tabindex: "-1" };
    return make("button", attributes, `${jump <= at ? "↑" : "↓"} ${offset}`);
  }

  /**
   * @param {number} at
   * @returns {HTMLElement}
   */
  drawOrigin(at) {
    const { instructions, sources } = this.code;
    const [frame, above] = [at, at - 1].map((position) => this.options.frameOf(instructions[position]?.frames ?? []));
    if (!frame) return make("span", { class: "origin" });
    const isNew = frame.file !== above?.file || frame.line !== above.line;
    const link = isNew && this.frameLink(instructions[at].frames, frame, String(frame.line));
    const text = isNew && this.options.withSource && ` ${sources[frame.file]?.[frame.line] ?? ""}`;
    return make("span", { class: `origin t${this.tints.get(lineKey(frame))}` }, link, text);
  }

  /**
   * @param {(instruction: Instruction) => boolean} test
   * @returns {number[]}
   */
  positionsWhere(test) {
    return [...this.code.instructions.keys()].filter((at) => test(this.code.instructions[at]));
  }

  /**
   * Gives these rows a class, and takes it from all others.
   * @param {string} name
   * @param {(number | undefined)[]} positions
   */
  mark(name, positions) {
    const marked = new Set(positions.filter((at) => at !== undefined));
    this.marks.get(name)?.forEach((at) => this.rows[at]?.classList.remove(name));
    marked.forEach((at) => this.rows[at]?.classList.add(name));
    this.marks.set(name, marked);
  }

  /**
   * Scrolls the listing alone, and only if the row is out of sight.
   * @param {number} at
   */
  reveal(at) {
    const block = Math.floor(at / ROWS_PER_BLOCK);
    const near = [block - 1, block, block + 1];
    near.forEach((number) => this.fill(number));
    // A block that is out of sight has only a guessed height, so those around the row are laid out first.
    near.forEach((number) => this.blocks[number]?.classList.add("seen"));
    const [box, row] = [this.element.getBoundingClientRect(), this.rows[at]?.getBoundingClientRect()];
    if (row && (row.top < box.top || row.bottom > box.bottom)) this.scrollTo(at);
  }

  /**
   * Puts a row that is drawn near the top.
   * @param {number} at
   */
  scrollTo(at) {
    const [box, row] = [this.element.getBoundingClientRect(), this.rows[at]?.getBoundingClientRect()];
    if (row) this.element.scrollTop += row.top - box.top - box.height / 5;
  }

  /** @returns {ListingPlace} */
  describePlace() {
    const { top } = this.element.getBoundingClientRect();
    const block = partitionPoint(this.blocks.length, (at) => this.blocks[at].getBoundingClientRect().bottom <= top);
    const at = block * ROWS_PER_BLOCK;
    const start = (this.rows[at] ?? this.blocks[block])?.getBoundingClientRect().top ?? top;
    return { body: this.code.id, at, top: start - top, hasFocus: this.element.contains(document.activeElement) };
  }

  /** @param {ListingPlace} place */
  returnTo({ body, at, top, hasFocus }) {
    if (hasFocus) this.element.focus({ preventScroll: true });
    if (body !== this.code.id) return;
    this.reveal(at + ROWS_PER_BLOCK);
    this.reveal(at);
    const row = this.rows[at]?.getBoundingClientRect();
    if (row) this.element.scrollTop += row.top - this.element.getBoundingClientRect().top - top;
  }

  /** @returns {number | undefined} The instruction that the address names. */
  chosen() {
    const key = address().params.get("at") ?? "";
    const offset = parseInt(key, 16);
    const at = this.code.instructions.findIndex((instruction) => instruction.offset === offset);
    return at >= 0 && instructionKey(this.code.instructions[at]).startsWith(key) ? at : undefined;
  }

  /** @returns {boolean} Whether the address named an instruction that this code lacks. It then names none. */
  dropAbsentChoice() {
    const isAbsent = address().params.has("at") && this.chosen() === undefined;
    if (isAbsent) setParams({ at: null }, "replace");
    return isAbsent;
  }

  /** @returns {boolean} Whether the address names an instruction. */
  showChosen() {
    const at = this.chosen();
    this.mark("current", [at]);
    this.point(at);
    if (at !== undefined) this.reveal(at);
    return at !== undefined;
  }

  /**
   * @param {number} at
   * @param {"push" | "replace"} how
   */
  choose(at, how) {
    const instruction = this.code.instructions[at];
    if (!instruction) return;
    setParams({ at: instructionKey(instruction) }, how);
    this.showChosen();
    this.options.onChoose?.(instruction);
  }

  /**
   * Back then returns to the jump.
   * @param {number} at
   */
  follow(at) {
    const { jump, callee } = this.code.instructions[at];
    this.choose(at, "replace");
    if (jump !== undefined) this.choose(jump, "push");
    else if (callee !== undefined) go(functionAddress(callee));
  }

  /** @param {number | undefined} at */
  point(at) {
    const instruction = at === undefined ? undefined : this.code.instructions[at];
    this.mark("landing", [instruction?.jump]);
    this.options.footer.replaceChildren(...(instruction ? this.describe(instruction) : []));
    this.options.onPoint(instruction);
  }

  /**
   * @param {Instruction} instruction
   * @returns {(Node | string)[]} What it does, and the calls that it was inlined through.
   */
  describe({ gloss, frames }) {
    const steps = frames.flatMap((frame, depth) => {
      const place = frame.line > 0 ? this.frameLink(frames, frame, shortPlace(frame)) : "(no line)";
      return [depth > 0 ? " → " : "From ", frame.owner >= 0 ? `${briefs[frame.owner][0]} ` : "", place];
    });
    return [gloss && make("strong", {}, `${gloss[0].toUpperCase()}${gloss.slice(1)}. `), ...steps];
  }

  /**
   * @param {Event} event
   * @returns {number | undefined}
   */
  positionOf(event) {
    const row = eventTarget(event, ".op");
    return row ? Number(row.dataset.at) : undefined;
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    const at = this.positionOf(event);
    if (at === undefined || !isPlainClick(event)) return;
    // A link's row is chosen too, so that Back returns to it.
    if (eventTarget(event, ".jump")) this.follow(at);
    else if (eventTarget(event, "a") || getSelection()?.isCollapsed) this.choose(at, "replace");
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const at = this.chosen();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      const [firstOwn = 0] = this.marks.get("own") ?? [];
      this.choose(at === undefined ? firstOwn : at + step, "replace");
    } else if (event.key === "Enter" && at !== undefined && !eventTarget(event, "a, button")) {
      this.follow(at);
    }
  }
}
