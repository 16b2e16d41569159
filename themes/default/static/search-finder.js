// Answers a query with hits, as exporter/search/finder.py does. A hit's `views` are its places, each with a snippet.
"use strict";

convexport.find = (() => {
  const { lineAt, locatedIn, marks, passageLine } = convexport.snippets;
  const NO_WORDS = "The query has no word to look for. Punctuation is not searched, and -word only leaves out.";

  /** Whether one of the places lies in another block. */
  async function hasOther(places, anchor) {
    if (new Set(places.map(({ chunk }) => chunk)).size > 1) return true;
    for await (const { passage } of locatedIn(places)) if (passage.anchor !== anchor) return true;
    return false;
  }

  async function* views(places, marked, answerAmong) {
    const [seen, answer] = [new Set(), await answerAmong?.(places)];
    if (answer) {
      const [{ anchor, field }, line] = [answer.passage, passageLine(answer.text)];
      seen.add(anchor);
      const hasMore = await hasOther(places, anchor);
      yield { anchor, field: convexport.index.FIELDS[field], line, marks: marks(line, marked), hasMore, isAnswer: true };
    }
    for await (const { place, passage, position, hasMore } of locatedIn(places)) {
      if (seen.has(passage.anchor)) continue;
      seen.add(passage.anchor);
      const field = convexport.index.FIELDS[place.field];
      const line = lineAt(passage.text, position, field !== "tool");
      yield { anchor: passage.anchor, field, line, marks: marks(line, marked), hasMore };
    }
  }

  /** The server counts in characters, and a script in UTF-16. */
  function viewOf({ anchor, field, snippet, marks }) {
    const offset = (characters) => [...snippet].slice(0, characters).join("").length;
    return { anchor, field, line: snippet, marks: marks.map((mark) => mark.map(offset)), hasMore: true };
  }

  /** The first search by meaning takes minutes, and the server tells how far it is. */
  async function ask(given, tell) {
    for (;;) {
      const answer = await convexport.loadJson(`search/meaning.js?${new URLSearchParams({ ...given, asked: Date.now() })}`);
      if (!answer.waiting || !tell(answer.waiting)) return { items: [], notes: [], ...answer };
    }
  }

  async function byMeaning(index, given, tell) {
    const { items, notes } = await ask(given, tell);
    const hit = (item) => ({
      document: index.byId.get(item.id),
      lacks: item.lacks,
      marked: [],
      async *views() {
        if (!item.anchor) return;
        yield viewOf(item);
        const others = (await ask({ ...given, in: item.id }, () => true)).items;
        yield* others.filter((other) => other.anchor && other.anchor !== item.anchor).map(viewOf);
      },
    });
    return { hits: items.filter((item) => index.byId.has(item.id)).map(hit), notes };
  }

  /** `given` has the form's values. `tell` shows progress, and returns whether the answer is still wanted. */
  return async function find(index, given, tell) {
    const { q = "", match } = given;
    const [pieces, documents] = [convexport.words.parse(q), await convexport.filters.documents(given, index.documents)];
    if (!q.trim()) {
      const listed = (document) => ({ document, lacks: [], marked: [], views: () => views([]) });
      return { hits: documents.filter((one) => !one.isMemory).map(listed), notes: [] };
    }
    if (pieces.every((piece) => piece.excluded)) return { hits: [], notes: [NO_WORDS] };
    if (match === "meaning" && convexport.hasServer) return byMeaning(index, given, tell);
    const matcher = match === "all" ? convexport.matching.all : convexport.matching.best;
    const { ids, places, answer, marked, lacks, notes } = await matcher(index, q, pieces, documents.map(({ id }) => id), convexport.filters.fields(given));
    if (match === "meaning") notes.unshift("Searched by words. Search by meaning needs `convexport serve`.");
    const hit = (id) => ({ document: index.byId.get(id), lacks: lacks(id), marked, views: () => views(places(id), marked, (own) => answer(id, own)) });
    return { hits: ids.map(hit), notes };
  };
})();
