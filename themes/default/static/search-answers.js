// The passage of a conversation that answers a question. The numbers are those of exporter/search/answers.py and turns.py.
"use strict";

convexport.answer = (() => {
  const { FIELDS, bisect } = convexport.index;
  const { located, terms } = convexport.words;
  const [USER, NOTE] = ["user", "note"].map((name) => FIELDS.indexOf(name));
  const [RAREST, FEWEST_DOCUMENTS, SATURATION, BY_LENGTH] = [3.5, 20, 1.2, 0.4];
  const [USUAL_THOUGHT, USUAL_PROMPT, USUAL_TURN, WORDS_READ, FEWEST_WORDS] = [70, 40, 400, 8000, 4];
  const [NEIGHBOUR, TURN, PROMPT, TURN_BEFORE] = [0.25, 0.6, 0.2, 0.2];
  const [LAST_REPLY, OPENING, LATE, ASKED, UNDONE] = [1.3, 1.3, 0.1, 0.7, 0.5];
  const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);

  /** A document's chunks of talk in order, each with how much of the question it has. */
  function talkChunks(segments, sought, id) {
    const chunks = new Map();
    for (const segment of segments.filter((one) => one.talk)) {
      for (const { chunk, number, start, end } of segment.spans.filter((span) => span.id === id)) {
        if (!chunks.has(chunk)) chunks.set(chunk, { name: chunk, number, words: 0, counts: sought.map(() => 0) });
        chunks.get(chunk).words += end - start;
        sought.forEach((one, index) => {
          const positions = one.positions.get(segment) ?? [];
          chunks.get(chunk).counts[index] += bisect(positions, (at) => at < end) - bisect(positions, (at) => at < start);
        });
      }
    }
    const strength = ({ counts }) => sum(counts.map((count, index) => (sought[index].rarity * count) / (count + 1)));
    return [...chunks.values()].map((chunk) => ({ ...chunk, strength: strength(chunk) })).sort((a, b) => a.number - b.number);
  }

  /** The passages of the strongest chunks, with `undefined` for each of the others. */
  async function read(chunks) {
    let room = WORDS_READ;
    const ranked = [...chunks].sort((a, b) => b.strength - a.strength || b.number - a.number);
    const chosen = ranked.filter((chunk, index) => (room -= chunk.words) >= 0 || !index);
    const own = (chunk) => (chosen.includes(chunk) ? convexport.index.passages({ chunk: chunk.name }) : [undefined]);
    return (await Promise.all(chunks.map(own))).flat();
  }

  /** Each is a list of thoughts. */
  function turnsOf(passages) {
    const turns = [];
    passages.forEach((passage, index) => {
      const before = passages[index - 1];
      if (!passage || !before || before.field === NOTE || (passage.field === USER && before.field !== USER)) turns.push([]);
      for (const place of passage ? convexport.thoughts(passage.text) : []) turns.at(-1).push({ passage, text: passage.text.slice(...place).trim() });
    });
    return turns;
  }

  function tally(text, clauses) {
    const words = located(text).map(([word]) => terms(word));
    const isTerm = (own, { terms: wanted, prefix }, step) =>
      prefix && step === wanted.length - 1
        ? own.some((one) => one.startsWith(wanted[step]) || (one.length === 3 && `${one}s` === wanted[step]))
        : own.includes(wanted[step]);
    const count = (clause) => words.filter((_, start) => clause.terms.every((_, step) => isTerm(words[start + step] ?? [], clause, step))).length;
    return { counts: clauses.map(count), words: words.length };
  }

  function* answers(turns, clauses, weights) {
    function scoreOf(tallies, usual) {
      const half = SATURATION * (1 - BY_LENGTH + (BY_LENGTH * sum(tallies.map((one) => one.words))) / usual);
      const counts = weights.map((_, index) => sum(tallies.map((one) => one.counts[index])));
      return sum(counts.map((count, index) => (weights[index] * count) / (count + half))) / sum(weights);
    }

    let before = 0;
    for (const [number, turn] of turns.entries()) {
      const tallies = turn.map(({ text }) => tally(text, clauses));
      const cues = tallies.filter((_, index) => turn[index].passage.field === USER);
      const [whole, prompt, scores] = [scoreOf(tallies, USUAL_TURN), scoreOf(cues, USUAL_PROMPT), tallies.map((one) => scoreOf([one], USUAL_THOUGHT))];
      const lastReply = turn.findLast(({ passage }) => passage.field !== USER)?.passage;
      for (const [index, { passage, text }] of turn.entries()) {
        const beside = [index - 1, index + 1].filter((other) => turn[other]?.passage === passage).map((other) => scores[other]);
        let score = scores[index] + NEIGHBOUR * Math.max(0, ...beside) + TURN * whole + TURN_BEFORE * before;
        if (passage.field !== USER) score += PROMPT * prompt;
        else if (!number || text.includes("?")) score *= ASKED;
        if (passage === lastReply) score *= LAST_REPLY * (turn[index - 1]?.passage === passage ? 1 : OPENING);
        score *= (1 + (LATE * (number + 1)) / turns.length) * (passage.fate ? UNDONE : 1);
        if (tallies[index].counts.some(Boolean) || tallies[index].words >= FEWEST_WORDS) yield { score, passage, text };
      }
      before = Math.max(whole, before / 2);
    }
  }

  /** The best thought of a document with its passage, if any has to do with the question. */
  return async function answer({ segments, documents }, sought, id, fields) {
    const smallness = Math.log(Math.max((FEWEST_DOCUMENTS + 1) / (documents.length + 1), 1));
    const weights = sought.map((one) => Math.min(one.rarity + smallness, RAREST));
    const turns = turnsOf(await read(talkChunks(segments, sought, id)));
    const found = [...answers(turns, sought.map((one) => one.word.forms), weights)].filter((one) => one.score && fields.includes(one.passage.field));
    return found.reduce((most, one) => (most?.score >= one.score ? most : one), undefined);
  };
})();
