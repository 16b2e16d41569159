// "Every word" must stand in the document. The scores are those of exporter/search/all_words.py.
"use strict";

convexport.allWords = (() => {
  const { FIELDS, TITLE } = convexport.index;
  const { byPlace, bySpan, followed, occurrences, placeIn } = convexport.positions;
  const BY_NAME = { title: 16, note: 16, user: 10, plan: 10, assistant: 6, memory: 6, thinking: 2, event: 2, tool: 1 };
  const WEIGHTS = FIELDS.map((name) => BY_NAME[name]);
  const NEAR = 16;

  async function signals(part, wanted) {
    const found = await Promise.all(wanted.map((clause) => occurrences(part, clause)));
    const whole = await Promise.all(
      wanted.map(({ terms, prefix }, index) => (prefix && found[index].length ? occurrences(part, { terms }) : found[index])),
    );
    if (wanted.length < 2) return [...found, ...whole];
    let [near, adjacent, distance] = [found[0], found[0], 0];
    found.slice(1).forEach((positions, index) => {
      distance += wanted[index].terms.length;
      near = followed(near, positions, -NEAR, NEAR);
      adjacent = followed(adjacent, positions, distance);
    });
    return [...found, ...whole, near, adjacent];
  }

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

  /** By id: the score of each document that matches, and its best place outside the title. */
  async function rank(parts, wanted, fields) {
    const [counts, places, strengths] = [new Map(), new Map(), strengthsOf(wanted.length)];
    async function count(part) {
      for (const [signal, positions] of (await signals(part, wanted)).entries()) {
        for (const [span, times] of bySpan(part, positions)) {
          if (!fields.includes(span.field)) continue;
          if (!counts.has(span.id)) counts.set(span.id, strengths.map(() => FIELDS.map(() => 0)));
          counts.get(span.id)[signal][span.field] += times;
          if (span.field === TITLE) continue;
          const place = placeIn(span, positions, -strengths[signal][span.field]);
          if (!places.has(span.id) || byPlace(place, places.get(span.id)) < 0) places.set(span.id, place);
        }
      }
    }
    await Promise.all(parts.map(count));
    const scores = [...counts].map(([id, own]) => [id, score(own, strengths, wanted.length)]);
    return { scores: new Map(scores.filter(([, one]) => one)), places };
  }

  return { rank };
})();
