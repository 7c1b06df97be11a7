// Decides which rows pass the filters. Each distinct name or message is tested once per word, and only on demand.

const Answer = { unknown: 0, yes: 1, no: 2 };

/** One word of a query, with what is known to hold it. */
class Term {
  /** @type {Uint8Array} */
  functions = new Uint8Array();
  /** @type {Map<Shard, Uint8Array>} */
  templates = new Map();

  /**
   * @param {string} word
   * @param {Term} [shorter] A term for part of this word: what lacks that lacks this too.
   */
  constructor(word, shorter) {
    this.word = word;
    this.pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    this.files = meta.files.map((file) => this.pattern.test(file.name));
    this.types = meta.types.map((type) => this.pattern.test(`${type.pass}/${type.name}`));
    this.functions = Term.inherit(shorter?.functions, meta.functionCount);
    /** @type {Map<Shard, Uint8Array> | undefined} */
    this.shorterTemplates = shorter?.templates;
  }

  /**
   * @param {Uint8Array | undefined} answers
   * @param {number} size
   * @returns {Uint8Array}
   */
  static inherit(answers, size) {
    return answers ? answers.map((answer) => answer & Answer.no) : new Uint8Array(size);
  }

  /**
   * @param {number} id
   * @returns {boolean}
   */
  isInFunction(id) {
    if (this.functions[id] === Answer.unknown) {
      const names = longNames[id];
      const { pattern } = this;
      const found = pattern.test(briefs[id][0]) || (names && (pattern.test(names[0]) || pattern.test(names[1])));
      this.functions[id] = found ? Answer.yes : Answer.no;
    }
    return this.functions[id] === Answer.yes;
  }

  /**
   * @param {Shard} shard
   * @returns {(at: number) => boolean} A test of the row whose cells start at `at`.
   */
  within(shard) {
    const { cells, references, templates } = shard;
    const answers = this.templates.get(shard) ?? Term.inherit(this.shorterTemplates?.get(shard), templates.length);
    this.templates.set(shard, answers);
    return (at) => {
      if (this.files[cells[at + Cell.file]] || this.types[cells[at + Cell.type]]) return true;
      const template = cells[at + Cell.template];
      answers[template] ||= this.pattern.test(templates[template]) ? Answer.yes : Answer.no;
      if (answers[template] === Answer.yes || this.isInFunction(cells[at + Cell.context])) return true;
      for (const offset of functionOffsets(shard, template)) {
        if (this.isInFunction(references[cells[at + Cell.refs] + offset])) return true;
      }
      return false;
    };
  }
}

/** The filters of the URL. */
class Query {
  /** @param {Query} [previous] An earlier query over the same names, whose answers can be used again. */
  constructor(previous) {
    const { params } = address();
    /** @type {(name: string) => string} */
    const get = (name) => params.get(name) ?? "";
    const words = Array.from(get("q").matchAll(/"([^"]+)"?|[^\s"]+/g), (match) => match[1] ?? match[0]);
    /** @type {Term[]} */
    this.terms = words.map((word) => {
      const shorter = previous?.terms.find((term) => word.includes(term.word));
      return shorter?.word === word ? shorter : new Term(word, shorter);
    });
    /** @type {(name: string, value: string) => boolean} */
    const allows = (name, value) => !get(name) || get(name) === value;
    this.types = meta.types.map((type) => allows("topic", type.topic) && allows("pass", type.pass));
    this.files = meta.files.map((file) => allows("code", file.external ? "external" : "own"));
    this.kind = get("kind");
    this.leastHeat = get("heat") ? Number(get("heat")) * 1000 : -1;
    this.context = get("in");
    this.show = get("show");
  }

  /**
   * The positions of the rows that pass. With words or a context, the rows' functions must be in `briefs`.
   * @param {Shard} shard
   * @param {number} [start]
   * @param {number} [end]
   * @returns {number[]}
   */
  select(shard, start = 0, end = shard.size) {
    const { cells } = shard;
    const series = cells[Cell.flags] & Flag.finding ? "findings" : "remarks";
    if (this.show && this.show !== series) return [];
    const tests = this.terms.map((term) => term.within(shard));
    const positions = [];
    rows: for (let position = start; position < end; position++) {
      const at = position * CELLS_PER_ROW;
      const type = cells[at + Cell.type];
      if (!this.types[type] || !this.files[cells[at + Cell.file]] || cells[at + Cell.heat] < this.leastHeat) continue;
      if (this.kind && this.kind !== kindOf(meta.types[type], cells[at + Cell.flags])) continue;
      if (this.context && this.context !== briefs[cells[at + Cell.context]][1]) continue;
      for (const test of tests) {
        if (!test(at)) continue rows;
      }
      positions.push(position);
    }
    return positions;
  }
}
