// BM25F over whole documents, and the densest places in one. The numbers are those of exporter/search/best.py and places.py.
"use strict";

convexport.best = (() => {
  const { FIELDS, TITLE, bisect } = convexport.index;
  const { byPlace, bySpan, everywhereIn, followed, spansOf } = convexport.positions;
  const WEIGHTS = { title: 4, note: 8, user: 3, plan: 3, assistant: 1, memory: 1, thinking: 0.3, event: 0.2, tool: 0.05 };
  const [SATURATION, BY_LENGTH, PAIR, PAIR_DISTANCE] = [3, 0.9, 0.6, 2];
  const [FEW_WORDS, SOUGHT_UP_TO] = [3, 5000];
  const PLACE_WEIGHTS = { note: 12, user: 10, plan: 10, assistant: 10, memory: 10, thinking: 6, event: 5, tool: 4 };
  const WINDOW = 24;
  const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);

  /** A function that gives a term's rarity, and from 0 to 1 how much each document is about it. */
  function scorer(documents, fields) {
    const lengths = new Map(documents.map((one) => [one.id, one.lengths]));
    const means = FIELDS.map((_, field) => documents.map((one) => one.lengths[field]).filter(Boolean)).map((sizes) => sum(sizes) / sizes.length);
    return (positions) => {
      const [frequencies, spoken] = [new Map(), new Set()];
      for (const [part, found] of positions) {
        for (const [{ field, id }, count] of bySpan(part, found)) {
          if (!fields.includes(field)) continue;
          const length = field === TITLE ? 1 : lengths.get(id)[field] / means[field];
          frequencies.set(id, (frequencies.get(id) ?? 0) + (count * WEIGHTS[FIELDS[field]]) / (1 - BY_LENGTH + BY_LENGTH * length));
          if (part.talk) spoken.add(id);
        }
      }
      const having = spoken.size || frequencies.size || 1;
      const strengths = new Map([...frequencies].map(([id, frequency]) => [id, frequency / (frequency + SATURATION)]));
      return { rarity: Math.log(1 + (documents.length - having + 0.5) / (having + 0.5)), strengths };
    };
  }

  function lacking(id, sought) {
    const had = sought.filter((one) => one.documents.has(id)).map((one) => one.word);
    const isHad = (index) => had.some(({ start, end }) => start <= index && index < end);
    return sought.filter(({ word }) => !isHad(word.start) || !isHad(word.end - 1));
  }

  async function rank(question, { parts, segments, documents }, fields) {
    const [scoreTerm, talk] = [scorer(documents, fields), parts.filter((part) => part.talk)];
    const said = await Promise.all(question.words.map((word) => everywhereIn(talk, word.forms)));
    const counts = said.map((one) => sum(spansOf(one).map(([, count]) => count)));
    const order = [...said.keys()].sort((a, b) => counts[a] - counts[b]);

    async function seek(word, index) {
      const turn = order.indexOf(index);
      const spent = sum(order.slice(0, turn + 1).map((one) => counts[one]));
      const everywhere = !fields.includes(TITLE) || word.required || order.length <= FEW_WORDS || spent <= SOUGHT_UP_TO;
      let positions = everywhere ? await everywhereIn(parts, word.forms) : said[index];
      const isUnknown = !counts[index] && !word.required && word.whole.terms.length === 1 && !spansOf(positions).length;
      const meant = isUnknown && (await convexport.correction(word.whole.terms[0], segments));
      if (meant) {
        word = { ...word, whole: { terms: [meant] }, forms: convexport.question.formsOf(meant, question.endings) };
        positions = await everywhereIn(parts, word.forms);
      }
      const forms = scoreTerm(positions);
      const exact = scoreTerm(await everywhereIn([...positions.keys()].filter((part) => positions.get(part).length), word.whole));
      return { word, positions, rarity: forms.rarity, documents: forms.strengths, everywhere, meant, forms, exact };
    }

    const [sought, scores, shares] = [await Promise.all(question.words.map(seek)), new Map(), new Map()];
    const add = (weight, { rarity, strengths }) => strengths.forEach((one, id) => scores.set(id, (scores.get(id) ?? 0) + weight * rarity * one));
    for (const { forms, exact } of sought) [forms, exact].forEach((one) => add(0.5, one));
    for (let index = 1; index < sought.length; index++) {
      const [first, second] = [index - 1, index].sort((a, b) => counts[a] - counts[b]).map((one) => sought[one].positions);
      add(PAIR, scoreTerm([...first].map(([part, starts]) => [part, followed(starts, second.get(part) ?? [], -PAIR_DISTANCE, PAIR_DISTANCE)])));
    }
    const total = sum(sought.map((one) => one.rarity));
    for (const [id, score] of scores) {
      if (sought.some((one) => one.word.required && !one.documents.has(id))) scores.delete(id);
      else {
        shares.set(id, Math.max(1 - sum(lacking(id, sought).map((one) => one.rarity)) / total, 0));
        scores.set(id, score / total);
      }
    }
    return { scores, shares, sought, rareTerms: order.flatMap((index) => sought[index].word.whole.terms) };
  }

  function placesIn(part, span, sought) {
    const found = sought.flatMap((one) => {
      const own = one.positions.get(part) ?? [];
      const some = own.slice(bisect(own, (position) => position < span.start), bisect(own, (position) => position < span.end));
      return Array.from(some, (position) => [position, one]);
    });
    found.sort((a, b) => a[0] - b[0]);
    return found.map(([position], index) => {
      const near = new Set(found.slice(index, bisect(found, ([other]) => other < position + WINDOW, index)).map(([, one]) => one));
      const strength = PLACE_WEIGHTS[FIELDS[span.field]] * sum([...near].map((one) => Math.floor(one.rarity * 1000) + 1));
      return { ...span, rank: -strength, offset: position - span.start };
    });
  }

  /** The best first. */
  function places(id, parts, sought, fields) {
    const isOwn = (span) => span.id === id && span.chunk && fields.includes(span.field);
    const found = parts.flatMap((part) => part.spans.filter(isOwn).flatMap((span) => placesIn(part, span, sought))).sort(byPlace);
    return found.filter((place) => place.rank * 2 <= found[0].rank);
  }

  return { FEW_WORDS, lacking, places, rank };
})();
