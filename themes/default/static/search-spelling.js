// Corrects a word that stands nowhere to one that was said, as in exporter/search/spelling.py.
"use strict";

convexport.correction = (() => {
  const { everywhereIn, spansOf } = convexport.positions;
  const [ONE_SLIP, TWO_SLIPS] = [5, 9];

  function isWithin(typed, meant, slips) {
    if (!slips || typed === meant || Math.abs(typed.length - meant.length) > slips) return typed === meant;
    let same = 0;
    while (typed[same] === meant[same]) same++;
    const skips = [[1, 1], [1, 0], [0, 1]];
    if (typed[same] === meant[same + 1] && typed[same + 1] === meant[same]) skips.push([2, 2]);
    return skips.some(([a, b]) => isWithin(typed.slice(same + a), meant.slice(same + b), slips - 1));
  }

  return async function correction(word, segments) {
    if (word.length < ONE_SLIP || !/^\p{L}+$/u.test(word)) return undefined;
    const talk = segments.filter((segment) => segment.talk);
    const known = [...new Set((await Promise.all(talk.map((segment) => segment.wordsStarting(word[0])))).flat())].sort();
    const count = async (one) => spansOf(await everywhereIn(talk, { terms: [one] })).reduce((sum, [, times]) => sum + times, 0);
    for (const slips of word.length >= TWO_SLIPS ? [1, 2] : [1]) {
      const near = known.filter((one) => isWithin(word, one, slips));
      const counts = await Promise.all(near.map(count));
      if (counts.some(Boolean)) return near[counts.indexOf(Math.max(...counts))];
    }
  };
})();
