// A query as "best" reads it. The rules are those of exporter/search/question.py and languages.py.
"use strict";

convexport.question = (() => {
  const { ANY, SHORTEST_PREFIX, SURELY_PASTED, isUnspaced, located, term } = convexport.words;
  const [SHORTEST_STEM, MOST_WORDS] = [4, 40];
  const clause = (terms, prefix = false) => ({ terms, prefix });

  function languagesOf(terms, stopWords) {
    const counts = Object.entries(stopWords).map(([language, words]) => [language, new Set(terms.filter((one) => words.includes(one))).size]);
    const [likeliest, count] = counts.reduce((best, one) => (one[1] > best[1] ? one : best));
    return count > 1 ? ["en", "ru", likeliest] : ["en", "ru"];
  }

  function formsOf(word, endings) {
    const stems = endings.filter((ending) => word.endsWith(ending)).map((ending) => word.slice(0, -ending.length));
    const [stem = word] = stems.filter((one) => one.length >= SHORTEST_STEM).sort((a, b) => a.length - b.length);
    return clause([stem], word.length >= SHORTEST_PREFIX && !/^\p{Nd}+$/u.test(word));
  }

  function* inPiece(text, stopWords, endings, unspaced) {
    if (stopWords.size) text = text.replace(new RegExp(unspaced, "g"), (found) => " ".repeat(found.length));
    const found = located(text).map(([word, start, end]) => [term(word), start, end]);
    let paired = false;
    for (const [index, [word, start, end]] of found.entries()) {
      const [following = "", nextStart, nextEnd] = found[index + 1] ?? [];
      const whole = clause([word]);
      if (isUnspaced(word)) {
        const pairs = isUnspaced(following) && nextStart <= end;
        if (pairs) yield { whole: clause([word, following]), forms: clause([word, following]), start, end: nextEnd };
        else if (!paired) yield { whole, forms: whole, start, end };
        paired = pairs;
      } else if (text.slice(end) === "*") {
        yield { whole, forms: clause([word], true), start, end };
      } else if (!stopWords.has(word)) {
        yield { whole, forms: formsOf(word, endings), start, end };
      }
    }
  }

  function wordsOf(pieces, ...language) {
    const found = new Map();
    let offset = 0;
    for (const { text, quoted, clause } of pieces) {
      if (quoted) found.set(clause.terms.join(" "), { whole: clause, forms: clause, start: offset, end: offset + text.length, required: true });
      for (const word of quoted ? [] : inPiece(text, ...language)) {
        const key = word.whole.terms.join(" ");
        if (found.size < MOST_WORDS && !found.has(key)) found.set(key, { ...word, start: offset + word.start, end: offset + word.end });
      }
      offset += text.length + 1;
    }
    return [...found.values()];
  }

  /** An error comes again with other line numbers, times and hashes. */
  function rowsOf(terms, prefix) {
    const loose = terms.map((one) => (/^[0-9]|^[0-9a-f]+[0-9][0-9a-f]{4,}$/.test(one) ? ANY : one));
    const named = loose.filter((one) => one !== ANY);
    if (named.length === terms.length || named.length < SURELY_PASTED) return [clause(terms, prefix)];
    return [clause(terms, prefix), clause(loose.slice(loose.indexOf(named[0])), prefix)];
  }

  function read(pieces, [allStopWords, allEndings, unspaced]) {
    const terms = pieces.flatMap((piece) => piece.clause.terms);
    const languages = languagesOf(terms, allStopWords);
    const endings = languages.flatMap((language) => allEndings[language]);
    const wanted = pieces.filter((piece) => !piece.excluded);
    const words = wordsOf(wanted, new Set(languages.flatMap((language) => allStopWords[language])), endings, unspaced);
    const isPlain = terms.length === pieces.length && pieces.every((piece) => /^\p{L}+$/u.test(piece.text) && !piece.excluded);
    return {
      text: wanted.map((piece) => piece.text).join(" "),
      words: words.length ? words : wordsOf(wanted, new Set(), endings),
      rows: terms.length >= (isPlain ? SURELY_PASTED : 2) ? rowsOf(terms, pieces.at(-1).clause.prefix) : [],
      endings,
    };
  }

  return { formsOf, read };
})();
