// Reads the index that exporter/search/segment.py writes, one shard at a time.
"use strict";

convexport.index = (() => {
  const GAP = 24;
  const LARGE = 255;
  const FIELDS = ["user", "assistant", "memory", "plan", "note", "thinking", "event", "tool", "title"];
  const TITLE = FIELDS.indexOf("title");
  const load = (url) => convexport.load(url, { namedByContent: true });
  const decoded = (bytes) => new TextDecoder().decode(bytes);

  /** The first index from `low` on whose item is not `below`. */
  function bisect(items, below, low = 0) {
    let high = items.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (below(items[middle])) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  function merged(lists) {
    if (lists.length === 1) return lists[0];
    const all = new Int32Array(lists.reduce((sum, list) => sum + list.length, 0));
    lists.reduce((offset, list) => (all.set(list, offset), offset + list.length), 0);
    return all.sort().filter((position, index) => position !== all[index - 1]);
  }

  function unpackShard(bytes) {
    const line = bytes.indexOf(10);
    const [steps, ...terms] = decoded(bytes.subarray(0, line)).split(" ");
    const numbers = new Int32Array(bytes.subarray(line + 1, line + 1 + terms.length + Number(steps)));
    const planes = bytes.subarray(line + 1 + numbers.length);
    for (let index = 0, large = 0; index < numbers.length; index++) {
      if (numbers[index] !== LARGE) continue;
      numbers[index] = 0;
      for (let plane = 0; plane < 4; plane++) numbers[index] |= planes[(plane * planes.length) / 4 + large] << (8 * plane);
      large++;
    }
    let start = terms.length;
    const lists = terms.map((_, index) => {
      const list = numbers.subarray(start, (start += numbers[index]));
      for (let at = 1; at < list.length; at++) list[at] += list[at - 1];
      return list;
    });
    return { terms, lists };
  }

  class Segment {
    #shards = new Map();
    /** Empty until `loadSpans` is done. */
    spans = [];

    constructor([name, talk, firsts, alone, dead]) {
      Object.assign(this, { folder: `search/${name}`, talk, firsts, alone, dead: new Set(dead) });
    }

    async loadSpans() {
      const bytes = await load(`${this.folder}/spans.js`);
      if (this.spans.length) return;
      let end = 0;
      this.spans = JSON.parse(decoded(bytes)).flatMap(([chunk, id, number, lengths]) =>
        lengths.flatMap((length, field) =>
          length ? { start: end, end: (end += length), field, id: this.dead.has(chunk) ? "" : id, number, chunk } : [],
        ),
      );
    }

    async wordsStarting(letter) {
      return decoded(await load(`${this.folder}/words.js`)).split(" ").filter((word) => word.startsWith(letter));
    }

    async positions(term, prefix) {
      const last = prefix ? `${term}\uffff` : term;
      let from = Math.max(bisect(this.firsts, (first) => first <= term) - 1, 0);
      if (this.firsts[from] < term && this.alone.includes(from)) from++;
      const numbers = this.firsts.slice(from, bisect(this.firsts, (first) => first <= last)).map((_, index) => from + index);
      const shards = await Promise.all(numbers.map((number) => this.#shard(number)));
      return merged(
        shards.flatMap(({ terms, lists }) => lists.slice(bisect(terms, (one) => one < term), bisect(terms, (one) => one <= last))),
      );
    }

    async #shard(number) {
      const bytes = await load(`${this.folder}/${number}.js`);
      if (!this.#shards.has(number)) this.#shards.set(number, unpackShard(bytes));
      return this.#shards.get(number);
    }
  }

  /** Titles are in the catalog, and are indexed here. */
  class Titles {
    #byTerm = new Map();
    spans = [];
    talk = true;

    constructor(documents) {
      let end = 0;
      for (const { id, title } of documents) {
        const start = end;
        for (const [word] of convexport.words.located(title.normalize("NFC"))) {
          for (const term of convexport.words.terms(word)) {
            if (!this.#byTerm.has(term)) this.#byTerm.set(term, []);
            this.#byTerm.get(term).push(end);
          }
          end++;
        }
        this.spans.push({ start, end: (end += GAP), field: TITLE, id, number: 0, chunk: "" });
      }
    }

    loadSpans() {}

    positions(term, prefix) {
      const known = [...this.#byTerm.keys()].filter((one) => (prefix ? one.startsWith(term) : one === term));
      return merged(known.map((one) => this.#byTerm.get(one)));
    }
  }

  /** Those of a place's field in its chunk, or without a field all of them. */
  async function passages({ chunk, field }) {
    const all = await convexport.chunks.read(`search/text/${chunk}.js`);
    return all.filter((one) => one.field === (field ?? one.field)).map((one) => ({ ...one, text: convexport.chunks.searched(one) }));
  }

  async function open() {
    const { projects, sources, languages, ...catalog } = await convexport.loadJson("search/catalog.js");
    const documents = catalog.documents.map(([id, title, project, source, firstDay, lastDay, day, isMemory, lengths]) => (
      { id, title, project, source, firstDay, lastDay, day, isMemory, lengths }
    ));
    const [byId, segments] = [new Map(documents.map((one) => [one.id, one])), catalog.segments.map((one) => new Segment(one))];
    const [parts, subAgents] = [[...segments, new Titles(documents)], new Set(catalog.subAgents)];
    return { documents, byId, segments, parts, subAgents, projects, sources, languages };
  }

  return { FIELDS, GAP, TITLE, bisect, open, passages };
})();
