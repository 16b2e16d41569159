// Where clauses stand, as in exporter/search/positions.py.
"use strict";

convexport.positions = (() => {
  const { bisect } = convexport.index;

  /** The starts that have a position between `least` and `most` further on. */
  function followed(starts, positions, least, most = least) {
    let index = 0;
    return starts.filter((start) => {
      while (index < positions.length && positions[index] < start + least) index++;
      return index < positions.length && positions[index] <= start + most;
    });
  }

  /** The `rare` terms are looked up first, then the long ones. Where there are any, the part's spans are loaded. */
  async function occurrences(part, { terms, prefix }, rare = []) {
    const turn = (term) => (rare.includes(term) ? rare.lastIndexOf(term) - rare.length - 1000 : -term.length);
    let starts;
    for (const index of [...terms.keys()].filter((one) => terms[one] !== convexport.words.ANY).sort((a, b) => turn(terms[a]) - turn(terms[b]))) {
      const positions = await part.positions(terms[index], prefix && index === terms.length - 1);
      starts = starts ? followed(starts, positions, index) : positions.map((position) => position - index);
      if (!starts.length) return starts;
    }
    await part.loadSpans();
    return starts;
  }

  /** A map from each part to the clause's occurrences in it. */
  const everywhereIn = async (parts, clause, rare) =>
    new Map(await Promise.all(parts.map(async (part) => [part, await occurrences(part, clause, rare)])));

  /** Each current span that holds some of the positions, with their count. */
  function* bySpan({ spans }, positions) {
    for (let index = 0; index < positions.length; ) {
      const span = spans[bisect(spans, ({ end }) => end <= positions[index])];
      const after = bisect(positions, (position) => position < span.end, index);
      if (span.id) yield [span, after - index];
      index = after;
    }
  }

  const spansOf = (found) => [...found].flatMap(([part, positions]) => [...bySpan(part, positions)]);

  /** The place of the first of the positions in a span. */
  const placeIn = (span, positions, rank) => ({ ...span, rank, offset: positions[bisect(positions, (one) => one < span.start)] - span.start });

  const byPlace = (a, b) => a.rank - b.rank || a.number - b.number || a.field - b.field || a.offset - b.offset;

  return { byPlace, bySpan, everywhereIn, followed, occurrences, placeIn, spansOf };
})();
