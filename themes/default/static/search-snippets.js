// The few words around a hit, as in exporter/search/snippets.py.
"use strict";

convexport.snippets = (() => {
  const { located, terms } = convexport.words;
  const [BEFORE, AFTER] = [60, 160];

  /** The anchor of the message at a place, and a line of its text. */
  async function at({ chunk, field, offset }) {
    const passages = (await convexport.loadJson(`search/text/${chunk}.js`)).filter((passage) => passage[0] === field);
    for (const [index, [, message, block, text]] of passages.entries()) {
      const words = located(text);
      if (offset < words.length + convexport.index.GAP || index === passages.length - 1) {
        return { anchor: block ? `m${message}-${block}` : `m${message}`, line: around(text, words[offset]?.[1] ?? 0) };
      }
      offset -= words.length + convexport.index.GAP;
    }
  }

  function around(text, position) {
    const start = Math.max(position - BEFORE, 0);
    let [before, after] = [text.slice(start, position), text.slice(position, position + AFTER)];
    if (start) before = `…${before.slice(before.indexOf(" ") + 1)}`;
    if (position + AFTER < text.length) after = `${after.includes(" ", BEFORE) ? after.slice(0, after.lastIndexOf(" ")) : after}…`;
    return (before + after).replace(/\s+/g, " ").trim();
  }

  /** Nodes for a line, with the query's words in <mark>. */
  function marked(line, { wanted }) {
    const words = located(line).map(([word, start, end]) => ({ terms: terms(word), start, end }));
    const nodes = [];
    let done = 0;
    words.forEach(({ start }, index) => {
      const fits = (clause) =>
        clause.terms.every((term, step) =>
          words[index + step]?.terms.some((one) => (clause.prefix && step === clause.terms.length - 1 ? one.startsWith(term) : one === term)),
        );
      const length = Math.max(0, ...wanted.filter(fits).map((clause) => clause.terms.length));
      if (!length || start < done) return;
      const mark = document.createElement("mark");
      nodes.push(line.slice(done, start), mark);
      done = words[index + length - 1].end;
      mark.textContent = line.slice(start, done);
    });
    return [...nodes, line.slice(done)];
  }

  return { at, marked };
})();
