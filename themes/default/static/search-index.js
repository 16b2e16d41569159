// Reads the index that exporter/search/segment.py writes, one shard at a time.
"use strict";

convexport.index = (() => {
  const GAP = 16;
  const FIELDS = ["user", "assistant", "memory", "thinking", "event", "tool", "title"];
  const TITLE = FIELDS.indexOf("title");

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
    const terms = new TextDecoder().decode(bytes.subarray(0, line)).split(" ");
    const count = (bytes.length - line - 1) / 4;
    const numbers = new Int32Array(count);
    for (let plane = 0, from = line + 1; plane < 4; plane++) {
      for (let index = 0; index < count; index++) numbers[index] |= bytes[from++] << (8 * plane);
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
    #spans;

    constructor([name, firsts, alone, dead]) {
      Object.assign(this, { folder: `search/${name}`, firsts, alone, dead: new Set(dead) });
    }

    async spans() {
      if (!this.#spans) {
        const table = await convexport.loadJson(`${this.folder}/spans.js`);
        let end = 0;
        this.#spans = table.flatMap(([chunk, id, number, lengths]) =>
          lengths.flatMap((length, field) =>
            length ? { end: (end += length), field, id: this.dead.has(chunk) ? "" : id, number, chunk } : [],
          ),
        );
      }
      return this.#spans;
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
      const bytes = await convexport.load(`${this.folder}/${number}.js`);
      if (!this.#shards.has(number)) this.#shards.set(number, unpackShard(bytes));
      return this.#shards.get(number);
    }
  }

  /** Titles are in the catalog, and are indexed here. */
  class Titles {
    #byTerm = new Map();
    #spans = [];

    constructor(documents) {
      let end = 0;
      for (const { id, title } of documents) {
        for (const [word] of convexport.words.located(title.normalize("NFC"))) {
          for (const term of convexport.words.terms(word)) {
            if (!this.#byTerm.has(term)) this.#byTerm.set(term, []);
            this.#byTerm.get(term).push(end);
          }
          end++;
        }
        this.#spans.push({ end: (end += GAP), field: TITLE, id });
      }
    }

    spans() {
      return this.#spans;
    }

    positions(term, prefix) {
      const known = [...this.#byTerm.keys()].filter((one) => (prefix ? one.startsWith(term) : one === term));
      return merged(known.map((one) => this.#byTerm.get(one)));
    }
  }

  async function open() {
    const catalog = await convexport.loadJson("search/catalog.js");
    const documents = catalog.documents.map(([id, title, project, source, started, updated, isMemory]) => (
      { id, title, project, source, started: started || updated || "", updated: updated || started || "", isMemory }
    ));
    const parts = [...catalog.segments.map((segment) => new Segment(segment)), new Titles(documents)];
    return { documents, parts, projects: catalog.projects, sources: catalog.sources };
  }

  return { FIELDS, GAP, TITLE, bisect, open };
})();
