// What a word is, and the query language. The rules are those of exporter/search/words.py and query.py.
"use strict";

convexport.words = (() => {
  const LONGEST_TERM = 48;
  const MOST_PARTS = 8;
  const SHORTEST_PREFIX = 3;
  const FULL_HASH = /^[0-9a-f]{40}(?:[0-9a-f]{24})?$/i;
  const [SHORT_HASH, SURELY_PASTED] = [7, 4];
  const ANY = ""; // in a clause, any one word
  const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\u{20000}-\u{3ffff}]/gu;
  const ACCENTS = /[\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u065f]/g;
  const NOT_LETTERS = /[^\p{L}\p{N}\p{M}]|[\ue000-\uffff]/gu;
  const LETTERS = { ß: "ss", ø: "o", Ø: "O", ł: "l", Ł: "L", đ: "d", Đ: "D", ı: "i", ς: "σ", æ: "ae", Æ: "AE", œ: "oe", Œ: "OE" };
  const JOINTS = /(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Z])(?=[0-9]{3})/;
  const PIECE = /(-?)(?:["“”]([^"“”]*)["“”]?|([^\s"“”]+))/g;
  const folded = new Map();

  function fold(character) {
    if (!folded.has(character)) {
      const plain = [...character.normalize("NFKD").replace(ACCENTS, "")].map((one) => LETTERS[one] ?? one).join("");
      folded.set(character, plain.normalize("NFC").replace(NOT_LETTERS, " ").replace(UNSPACED, " $& "));
    }
    return folded.get(character);
  }

  /** Each word as [word, start, end]. */
  function located(text) {
    const found = [];
    let [word, start, index] = ["", 0, 0];
    for (const character of `${text} `) {
      for (const letter of fold(character)) {
        if (letter !== " ") {
          if (!word) start = index;
          word += letter;
        } else if (word) {
          found.push([word, start, start === index ? index + character.length : index]);
          word = "";
        }
      }
      index += character.length;
    }
    return found;
  }

  const term = (word) => [...word.toLowerCase().replaceAll("ς", "σ")].slice(0, LONGEST_TERM).join("");

  function terms(word) {
    const found = new Set([term(word)]);
    const parts = word.length <= 2 * LONGEST_TERM ? word.split(JOINTS) : [];
    if (parts.length > 1 && parts.length <= MOST_PARTS) {
      parts.forEach((part, index) => found.add(term(part)).add(term(parts.slice(index).join(""))));
    }
    return [...found];
  }

  const isUnspaced = (word) => [...word].length === 1 && word.search(UNSPACED) === 0;

  /** What stands between two spaces, or in quotes. */
  function parse(query) {
    const typed = [...query.normalize("NFC").matchAll(PIECE)];
    return typed.flatMap(([, minus, phrase = "", bare = ""]) => {
      if (typed.length < SURELY_PASTED && FULL_HASH.test(bare)) bare = `${bare.slice(0, SHORT_HASH)}*`;
      const found = located(phrase || bare).map(([word]) => term(word));
      if (!found.length) return [];
      const excluded = Boolean(minus) && !bare.startsWith("-");
      const openEnded = Boolean(bare) && !excluded && ([...found.at(-1)].length >= SHORTEST_PREFIX || found.length > 1);
      return { text: phrase || bare, quoted: !bare, excluded, clause: { terms: found, prefix: openEnded || bare.endsWith("*") } };
    });
  }

  return { ANY, SHORTEST_PREFIX, SURELY_PASTED, isUnspaced, located, parse, term, terms };
})();
