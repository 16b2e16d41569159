// Which documents match, and how well. The scores are those of exporter/search/ranking.py.
"use strict";

convexport.rank = (() => {
  const { FIELDS, GAP, TITLE, bisect } = convexport.index;
  const BY_NAME = { title: 16, user: 10, assistant: 6, memory: 6, thinking: 2, event: 2, tool: 1 };
  const WEIGHTS = FIELDS.map((name) => BY_NAME[name]);

  /** The starts that have a position between `least` and `most` further on. */
  function followed(starts, positions, least, most = least) {
    let index = 0;
    return starts.filter((start) => {
      while (index < positions.length && positions[index] < start + least) index++;
      return index < positions.length && positions[index] <= start + most;
    });
  }

  async function occurrences(part, { terms, prefix }) {
    let starts;
    for (const index of [...terms.keys()].sort((a, b) => terms[b].length - terms[a].length)) {
      const positions = await part.positions(terms[index], prefix && index === terms.length - 1);
      starts = starts ? followed(starts, positions, index) : positions.map((position) => position - index);
      if (!starts.length) break;
    }
    return starts;
  }

  async function signals(part, wanted) {
    const found = await Promise.all(wanted.map((clause) => occurrences(part, clause)));
    const whole = await Promise.all(
      wanted.map(({ terms, prefix }, index) => (prefix && found[index].length ? occurrences(part, { terms }) : found[index])),
    );
    if (wanted.length < 2) return [...found, ...whole];
    let [near, adjacent, distance] = [found[0], found[0], 0];
    found.slice(1).forEach((positions, index) => {
      distance += wanted[index].terms.length;
      near = followed(near, positions, -GAP, GAP);
      adjacent = followed(adjacent, positions, distance);
    });
    return [...found, ...whole, near, adjacent];
  }

  async function eachSpan(part, positions, visit) {
    const spans = positions.length ? await part.spans() : [];
    for (let index = 0; index < positions.length; ) {
      const number = bisect(spans, (span) => span.end <= positions[index]);
      const after = bisect(positions, (position) => position < spans[number].end, index);
      visit(spans[number], positions[index] - (spans[number - 1]?.end ?? 0), after - index);
      index = after;
    }
  }

  const isBetter = (a, b) => !b || (b.strength - a.strength || a.number - b.number || a.field - b.field || a.offset - b.offset) < 0;

  /** By signal and field. */
  function strengthsOf(clauses) {
    const signals = [...Array(clauses).fill([1, 0]), ...Array(clauses).fill([2, 0]), [clauses, 4], [4 * clauses, 8]];
    return signals.map(([factor, base]) => WEIGHTS.map((weight) => factor * (weight + base)));
  }

  function score(counts, strengths, required) {
    const best = counts.map((byField, signal) =>
      Math.max(...byField.map((count, field) => count && strengths[signal][field] * (10 + Math.min(32 - Math.clz32(count), 6)))),
    );
    return best.slice(0, required).every(Boolean) ? best.reduce((sum, one) => sum + one, 0) : 0;
  }

  /** Hits as { document, place, score }, best first. `fields` is undefined for all. */
  return async function rank(parts, { wanted, excluded }, documents, fields) {
    const matches = new Map();
    const strengths = strengthsOf(wanted.length);
    const note = (signal) => (span, offset, count) => {
      if (fields && !fields.includes(FIELDS[span.field])) return;
      if (!matches.has(span.id)) matches.set(span.id, { counts: strengths.map(() => FIELDS.map(() => 0)) });
      const match = matches.get(span.id);
      match.counts[signal][span.field] += count;
      const place = { ...span, offset, strength: strengths[signal][span.field] };
      if (span.field !== TITLE && isBetter(place, match.place)) match.place = place;
    };
    await Promise.all(
      parts.map(async (part) => {
        for (const [signal, positions] of (await signals(part, wanted)).entries()) await eachSpan(part, positions, note(signal));
      }),
    );
    await Promise.all(
      (matches.size ? parts : []).flatMap((part) =>
        excluded.map(async (clause) => eachSpan(part, await occurrences(part, clause), (span) => matches.delete(span.id))),
      ),
    );
    return documents
      .filter(({ id }) => matches.has(id))
      .map((document) => {
        const { counts, place } = matches.get(document.id);
        return { document, place, score: score(counts, strengths, wanted.length) };
      })
      .filter((hit) => hit.score)
      .sort((a, b) => b.score - a.score);
  };
})();
