// Which documents a query finds, in what order, and what to tell of that, as in exporter/search/matching.py.
"use strict";

convexport.matching = (() => {
  const { byPlace, bySpan, everywhereIn, placeIn, spansOf } = convexport.positions;
  const NOTHING_FITS = "Nothing fits well. These come closest.";
  const [PASTED, SUB_AGENT, MOST_CHECKED, COUNTS] = [100, 0.6, 30, 0.1];
  const [GOOD_SHARE, GOOD_SCORE, LEAST_SHARE, LEAST_OF_BEST, CLOSEST] = [0.6, 0.25, 0.3, 0.3, 3];
  const squeezed = (text) => text.toLowerCase().replace(/\s+/g, " ").trim();
  const ordered = (ids, score) => ids.map((id) => [id, score(id)]).sort((a, b) => b[1] - a[1]).map(([id]) => id);

  /** Those of the documents that have no excluded word, and a line for each word that took some away. */
  async function withoutExcluded(parts, pieces, found) {
    const [left, notes] = [new Set(found), []];
    for (const { text, clause } of pieces.filter((piece) => piece.excluded && found.length)) {
      const having = new Set(spansOf(await everywhereIn(parts, clause)).map(([span]) => span.id));
      const count = found.filter((id) => having.has(id)).length;
      if (count) notes.push(`Left out ${count} with "${text}". Without its dash, it is searched for.`);
      having.forEach((id) => left.delete(id));
    }
    return { left, notes };
  }

  /** The documents in which the whole query stands in a row, with the places. */
  async function rows(parts, row, rareTerms, ids, fields) {
    const places = new Map(ids.map((id) => [id, []]));
    for (const [part, positions] of await everywhereIn(parts, row, rareTerms)) {
      for (const [span] of bySpan(part, positions)) {
        if (fields.includes(span.field)) places.get(span.id)?.push(placeIn(span, positions, -part.talk));
      }
    }
    return new Map([...places].filter(([, own]) => own.sort(byPlace).length));
  }

  /** The index has no dashes. Only the text tells a pasted `ls -la` from `ls` without `la`. */
  async function withDashes(pasted, query) {
    const [typed, confirmed] = [squeezed(query.normalize("NFC")), new Map()];
    const candidates = [...pasted.values()].flatMap((places) => places.slice(0, 3).filter((place) => place.chunk));
    for (const place of candidates.slice(0, MOST_CHECKED)) {
      if (confirmed.has(place.id)) continue;
      if ((await convexport.index.passages(place)).some(({ text }) => squeezed(text).includes(typed))) confirmed.set(place.id, [place]);
    }
    return confirmed;
  }

  /** As typed. Pairs of characters overlap, and are joined again. */
  function texts(question, missed, had) {
    const among = (some, index) => some.some(({ word }) => word.start <= index && index < word.end);
    const kept = question.text.split("").map((letter, index) => (among(missed, index) && !among(had, index) ? letter : " "));
    return kept.join("").split(/\s+/).filter(Boolean);
  }

  async function all({ parts }, query, pieces, ids, fields) {
    const wanted = pieces.filter((piece) => !piece.excluded).map((piece) => piece.clause);
    const { scores, places } = await convexport.allWords.rank(parts, wanted, fields);
    const { left, notes } = await withoutExcluded(parts, pieces, ids.filter((id) => scores.has(id)));
    const placesOf = (id) => (places.has(id) ? [places.get(id)] : []);
    return { ids: ordered([...left], (id) => scores.get(id)), places: placesOf, answer() {}, marked: wanted, lacks: () => [], notes };
  }

  async function best(index, query, pieces, ids, fields) {
    const question = convexport.question.read(pieces, index.languages);
    const { scores, shares, sought, rareTerms } = await convexport.best.rank(question, index, fields);
    let pasted = new Map();
    for (const row of question.rows) if (!pasted.size) pasted = await rows(index.parts, row, rareTerms, ids, fields);
    if (pieces.some((piece) => piece.excluded)) pasted = await withDashes(pasted, query);
    const share = (id) => (pasted.has(id) ? 1 : (shares.get(id) ?? 0));
    const score = (id) => ((scores.get(id) ?? 0) + (pasted.has(id) ? PASTED : 0)) * (index.subAgents.has(id) ? SUB_AGENT : 1);

    const candidates = ids.filter((id) => share(id) >= LEAST_SHARE);
    const excluded = await withoutExcluded(index.parts, pieces, candidates.filter((id) => !pasted.has(id)));
    const allowed = candidates.filter((id) => pasted.has(id) || excluded.left.has(id));
    const least = pasted.size ? GOOD_SCORE : LEAST_OF_BEST * allowed.reduce((most, id) => Math.max(most, score(id)), 0);
    const hasAllOfFew = (id) => question.words.length <= convexport.best.FEW_WORDS && share(id) === 1;
    const found = ordered(allowed.filter((id) => score(id) >= least || hasAllOfFew(id)), (id) => Math.floor(score(id) * 10000 + 0.5));

    const corrected = ({ word, meant }) => `Searched for "${meant}", since "${question.text.slice(word.start, word.end)}" stands nowhere.`;
    const notes = [...sought.filter((one) => one.meant).map(corrected), ...excluded.notes];
    const isWeak = found.length && !found.some(hasAllOfFew) && share(found[0]) < GOOD_SHARE && score(found[0]) < GOOD_SCORE;
    const rarest = Math.max(0, ...sought.filter((one) => one.documents.size).map((one) => one.rarity));
    const counting = sought.filter((one) => one.rarity >= rarest * COUNTS || one.word.required);
    return {
      ids: isWeak ? found.slice(0, CLOSEST) : found,
      notes: isWeak ? [...notes, NOTHING_FITS] : notes,
      marked: [...counting.map((one) => one.word.forms), ...question.rows.slice(0, 1)],
      places(id) {
        const rows = pasted.get(id)?.filter((place) => place.chunk) ?? [];
        return rows.length ? rows : convexport.best.places(id, index.segments, sought, fields);
      },
      /** Whoever types a few keywords, or pastes a line, wants to see where they stand. */
      answer(id, [place]) {
        const isQuestion = (pieces.length > convexport.best.FEW_WORDS && !pasted.has(id)) || /[?？]\s*$/.test(query);
        const isInTalk = place && !["tool", "event"].includes(convexport.index.FIELDS[place.field]);
        return isQuestion && isInTalk ? convexport.answer(index, sought, id, fields) : undefined;
      },
      lacks(id) {
        const missed = convexport.best.lacking(id, sought).filter((one) => one.everywhere && counting.includes(one));
        return pasted.has(id) ? [] : texts(question, missed, sought.filter((one) => one.documents.has(id)));
      },
    };
  }

  return { all, best };
})();
