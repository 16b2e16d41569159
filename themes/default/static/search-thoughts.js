// Cuts a message into passages that each read as a whole thought, as exporter/search/thoughts.py does.
"use strict";

convexport.thoughts = (() => {
  const [ENOUGH, LONGEST] = [250, 700];
  const FENCE = /^[ \t]*(?:```|~~~)/;
  const HEADING = /^(?:#{1,6} |\*\*[^*\n]+\*\*:?$|[-=*_]{3,}$)/;
  const ITEM = /^(?:(?:[-*+]|[0-9]+[.)]) |\|)/;
  const LEAD_IN = /[:：]\**$/;
  const FINER = [/\n(?![ \t])/g, /\n/g, /[.!?] +|[。！？]/g, / /g, /.{100}/gsu];

  /** Runs of lines between blank ones. Code is one block. */
  function* blocks(text) {
    let [start, end, isCode] = [0, 0, false];
    for (const line of text.split("\n")) {
      isCode = isCode !== FENCE.test(line);
      if (!isCode && !line.trim()) {
        yield [start, end];
        start = end + line.length + 1;
      }
      end += line.length + 1;
    }
    yield [start, text.length];
  }

  function* parts(text, start, end) {
    while (end - start > LONGEST) {
      const window = text.slice(start, start + Math.min(LONGEST, end - start - ENOUGH / 2));
      const places = FINER.map((pattern) => [...window.matchAll(pattern)].map((cut) => cut.index + cut[0].length).filter((at) => at > ENOUGH / 2));
      yield [start, (start += places.find((some) => some.length).at(-1))];
    }
    yield [start, end];
  }

  function belongs(block, isHeading, leadsOn, soFar) {
    if (leadsOn) return soFar + block.length <= LONGEST + ENOUGH || soFar < ENOUGH;
    if (soFar + block.length > LONGEST) return soFar < ENOUGH / 2 && !isHeading;
    if (isHeading) return soFar < ENOUGH / 2;
    return soFar < ENOUGH || FENCE.test(block) || ITEM.test(block);
  }

  /** The start and end of each. */
  return function thoughts(text) {
    const found = [];
    let leadsOn = false;
    for (const [start, end] of [...blocks(text)].flatMap((block) => [...parts(text, ...block)])) {
      const [block, last] = [text.slice(start, end).trim(), found.at(-1)];
      if (!block) continue;
      const isHeading = HEADING.test(block);
      if (last && belongs(block, isHeading, leadsOn, last[1] - last[0])) last[1] = end;
      else found.push([start, end]);
      leadsOn = LEAD_IN.test(block) || (isHeading && !block.includes("\n"));
    }
    return found;
  };
})();
