// The few words around a hit, as in exporter/search/snippets.py.
"use strict";

convexport.snippets = (() => {
  const { located, terms } = convexport.words;
  const [BEFORE, AFTER, AROUND, HERE] = [60, 160, 1000, "\0"];
  const MARKDOWN = [
    [/^[ \t]*(?:```|~~~)[`~]*[a-z]*|^[ \t|:]*[-=*]{3}[ \t|:=*-]*$/gm, ""],
    [/^[ \t]*(?:(?:#{1,6}|>|[-*+]|\[[ x]\])[ \t]+)+/gm, ""],
    [/(?<=\S)[ \t]+\|[ \t]+(?=[^\n]*\|[ \t]*$)/gm, " · "],
    [/^[ \t]*\|[ \t]|[ \t]\|[ \t]*$/gm, " "],
    [/!?\[([^\]\n]*)\]\([^)\s\0]*\)/g, "$1"],
    [/\*\*([^\s*](?:[^\n]*?[^\s*])??)\*\*/g, "$1"],
    [/(?<![^\s(])\*([^\s*.](?:[^\n*]*[^\s*])?)\*(?![^\s.,:;!?)])/g, "$1"],
    [/`+/g, ""],
  ];
  const squeezed = (text) => text.replace(/\s+/g, " ").trim();
  const plain = (markdown) => squeezed(MARKDOWN.reduce((text, [sign, replacement]) => text.replace(sign, replacement), markdown));
  const passageLine = (markdown) =>
    markdown.split("\n").map((line) => plain(line).replace(/^· /, "")).filter(Boolean).join(" · ").replace(/(?<=[.,:;!?。：！？]) · /g, " ");

  /** Each place with its passage, and where in the text its word starts. A passage comes once, at its first place. */
  async function* locatedIn(places) {
    while (places.length) {
      const [place] = places;
      let [start, end, passage, words] = [0, 0];
      for (passage of await convexport.index.passages(place)) {
        words = located(passage.text);
        [start, end] = [end, end + words.length + convexport.index.GAP];
        if (place.offset < end) break;
      }
      const isHere = (other) => other.chunk === place.chunk && other.field === place.field && other.offset >= start && other.offset < end;
      places = places.slice(1).filter((other) => !isHere(other));
      yield { place, passage, position: words[place.offset - start]?.[1] ?? 0, hasMore: places.length > 0 };
    }
  }

  function lineAt(text, position, isProse) {
    if (isProse) {
      text = text.slice(Math.max(position - AROUND, 0), position) + HERE + text.slice(position, position + AROUND);
      text = plain(text);
      [position, text] = [Math.max(text.indexOf(HERE), 0), text.replaceAll(HERE, "")];
    }
    const start = Math.max(position - BEFORE, 0);
    let [before, after] = [text.slice(start, position), text.slice(position, position + AFTER)];
    if (start) before = `…${before.slice(before.indexOf(" ") + 1)}`;
    if (position + AFTER < text.length) after = `${after.includes(" ", BEFORE) ? after.slice(0, after.lastIndexOf(" ")) : after}…`;
    return squeezed(before + after);
  }

  /** The start and end of each place where one of the clauses stands. */
  function marks(line, clauses) {
    const words = located(line).map(([word, start, end]) => ({ terms: terms(word), start, end }));
    const found = [];
    words.forEach(({ start }, index) => {
      const fits = (clause) =>
        clause.terms.every((term, step) =>
          words[index + step]?.terms.some((one) => (clause.prefix && step === clause.terms.length - 1 ? one.startsWith(term) : one === term)),
        );
      const length = Math.max(0, ...clauses.filter(fits).map((clause) => clause.terms.length));
      if (!length) return;
      const [last, end] = [found.at(-1), words[index + length - 1].end];
      if (last && start <= last[1]) last[1] = Math.max(last[1], end);
      else found.push([start, end]);
    });
    return found;
  }

  return { lineAt, locatedIn, marks, passageLine };
})();
