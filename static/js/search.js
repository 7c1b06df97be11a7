// Decides which rows pass the filters. Each distinct name or message is tested once per word, and only on demand.

const Answer = { unknown: 0, yes: 1, no: 2 };

/**
 * @param {string} text
 * @returns {{ word: string, isQuoted: boolean }[]}
 */
function wordsOf(text) {
  const matches = text.matchAll(/"([^"]+)"?|[^\s"]+/g);
  return Array.from(matches, (match) => ({ word: match[1] ?? match[0], isQuoted: match[1] !== undefined }));
}

/**
 * Reads `src/lvm.c:1189`, perhaps with a column, as compilers and `optlens list` print it.
 * The end of a path is enough, and a longer path will do too.
 * @param {string} word
 * @returns {{ files: boolean[], line: number } | undefined} Nothing unless the report has such a file.
 */
function parseSourceLine(word) {
  const [, path, line] = /^(.+?):(\d+)(?::\d+)?[:,.]?$/.exec(word) ?? [];
  if (!path) return undefined;
  const given = `/${path.replaceAll("\\", "/").replace(/^(\.{0,2}\/)+/, "")}`;
  const names = meta.files.map((file) => `/${file.name}`);
  const longest = Math.max(...names.filter((name) => given.endsWith(name)).map((name) => name.length));
  const files = names.map((name) => name.endsWith(given) || (name.length === longest && given.endsWith(name)));
  return files.includes(true) ? { files, line: Number(line) } : undefined;
}

/** One word of a query, with what is known to hold it. */
class Term {
  /** @type {Uint8Array} */
  functions = new Uint8Array();
  /** @type {Map<Shard, Uint8Array>} */
  templates = new Map();
  /** @type {Map<Guidance, boolean>} */
  guidances = new Map();

  /**
   * @param {string} word
   * @param {Term} [shorter] A term for part of this word: what lacks that lacks this too.
   */
  constructor(word, shorter) {
    this.word = word;
    this.pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    this.files = meta.files.map((file) => this.pattern.test(file.name));
    this.types = meta.types.map((type) => this.pattern.test(`${type.pass}/${type.name}`));
    this.badges = BADGES.reduce((flags, badge) => (badge === word.toLowerCase() ? Flag[badge] : flags), 0);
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
   * @param {Finding} finding
   * @returns {boolean}
   */
  isInFinding({ id, guidance, missedIn, doneIn, change }) {
    if (!this.guidances.has(guidance)) {
      const advice = guidance.advice.map(([label, text]) => `${label}: ${text.replaceAll("`", "")}`);
      this.guidances.set(guidance, this.pattern.test([guidance.reason, ...advice].join("\n")));
    }
    if (this.guidances.get(guidance) || id === this.word || (change && this.pattern.test(change))) return true;
    return missedIn.some(this.isInFunction, this) || doneIn.some(this.isInFunction, this);
  }

  /**
   * @param {Shard} shard
   * @returns {(position: number) => boolean}
   */
  within(shard) {
    const { cells, references, templates, findings } = shard;
    const answers = this.templates.get(shard) ?? Term.inherit(this.shorterTemplates?.get(shard), templates.length);
    this.templates.set(shard, answers);
    return (position) => {
      const at = position * CELLS_PER_ROW;
      if (this.files[cells[at + Cell.file]] || this.types[cells[at + Cell.type]]) return true;
      const template = cells[at + Cell.template];
      answers[template] ||= this.pattern.test(templates[template].replaceAll(Mark.link, "")) ? Answer.yes : Answer.no;
      if (answers[template] === Answer.yes || this.isInFunction(cells[at + Cell.context])) return true;
      for (const offset of functionOffsets(shard, template)) {
        if (this.isInFunction(references[cells[at + Cell.refs] + offset])) return true;
      }
      return findings.length ? this.isInFinding(findings[position]) : (cells[at + Cell.flags] & this.badges) !== 0;
    };
  }
}

/** The filters that this page shows. */
class Query {
  /** @type {Term[]} */
  terms = [];

  /** @param {Query} [previous] An earlier query over the same names, whose answers can be used again. */
  constructor(previous) {
    const params = activeFilters();
    /** @type {(name: string) => string} */
    const get = (name) => params.get(name) ?? "";
    /** @type {{ files: boolean[], line: number }[]} A row must be on one of these, if there are any. */
    this.lines = [];
    for (const { word, isQuoted } of wordsOf(get("q"))) {
      const line = isQuoted ? undefined : parseSourceLine(word);
      const shorter = previous?.terms.find((term) => word.includes(term.word));
      if (line) this.lines.push(line);
      else this.terms.push(shorter?.word === word ? shorter : new Term(word, shorter));
    }
    /** @type {(name: string, value: string) => boolean} */
    const allows = (name, value) => !get(name) || get(name) === value;
    this.types = meta.types.map((type) => allows("pass", type.pass) && allows("kind", type.kind));
    this.topics = meta.types.map((type) => allows("topic", type.topic));
    this.files = meta.files.map((file) => allows("file", file.name));
    this.owner = { own: Flag.own, external: Flag.external }[get("code")] ?? 0;
    this.topic = get("topic");
    this.under = get("under");
    this.verdict = get("verdict");
    this.leastHeat = get("heat") ? Math.round(Number(get("heat")) * 1000) : -1;
    this.context = get("in");
    /** @type {number | undefined} Only this finding and its related places. Explore looks it up. */
    this.group = undefined;
    /** @type {Series[]} */
    this.series = ALL_SERIES;
    if (get("show") || get("related")) this.series = [get("show") === "remarks" ? "remarks" : "findings"];
    this.wantsRemarks = !this.verdict && !this.under;
    this.listsRelatedPlaces = get("show") === "places" || get("related") !== "" || this.lines.length > 0;
  }

  /**
   * As in `optlens list --findings`, any of its remarks may have the pass and the kind. With a context, the verdict is
   * that in this very function.
   * @param {Finding} finding
   * @param {number} type The one that its row shows.
   * @returns {boolean}
   */
  admitsFinding({ types, guidance, missedIn, doneIn }, type) {
    if (!this.types[type] && !types.some((other) => this.types[other])) return false;
    if ((this.topic && this.topic !== guidance.topic) || (this.under && this.under !== guidance.under)) return false;
    /** @type {(ids: number[]) => boolean} */
    const has = (ids) => ids.some((id) => !this.context || briefs[id][1] === this.context);
    const isOpen = has(missedIn);
    return isOpen ? this.verdict !== "done" : has(doneIn) && this.verdict !== "open";
  }

  /**
   * The positions of the rows that pass. With words or a context, the rows' functions must be in `briefs`.
   * @param {Run} run
   * @returns {number[]}
   */
  select({ shard, start, end }) {
    const { cells, findings } = shard;
    const tests = this.terms.map((term) => term.within(shard));
    const positions = [];
    rows: for (let position = start; position < end; position++) {
      const at = position * CELLS_PER_ROW;
      const type = cells[at + Cell.type];
      const file = cells[at + Cell.file];
      if (!this.files[file] || cells[at + Cell.heat] < this.leastHeat) continue;
      if ((cells[at + Cell.flags] & this.owner) !== this.owner) continue;
      if (this.group !== undefined && findings[position]?.group !== this.group) continue;
      if (this.lines.length && !this.isOnLine(file, cells[at + Cell.line] >>> 0)) continue;
      if (findings.length) {
        if (!this.admitsFinding(findings[position], type)) continue;
      } else {
        if (!this.wantsRemarks || !this.types[type] || !this.topics[type]) continue;
        if (this.context && this.context !== briefs[cells[at + Cell.context]][1]) continue;
      }
      for (const test of tests) {
        if (!test(position)) continue rows;
      }
      positions.push(position);
    }
    return positions;
  }

  /**
   * @param {number} file
   * @param {number} line
   * @returns {boolean}
   */
  isOnLine(file, line) {
    return this.lines.some((wanted) => wanted.line === line && wanted.files[file]);
  }
}
