// The filters on what conversations did, as in exporter/archive/filters.py. Listings and search share them.
"use strict";

convexport.facts = (() => {
  const RULES = {
    file: ({ files }, wanted) => {
      const piece = `/${wanted.replaceAll("\\", "/").replace(/^\.?\/|\/+$/g, "")}/`;
      return files.some((path) => `/${path.replaceAll("\\", "/")}/`.includes(piece));
    },
    commit: ({ commits }, wanted) => commits.some((hash) => hash.startsWith(wanted.toLowerCase()) || wanted.toLowerCase().startsWith(hash)),
    pr: ({ pull_requests }, wanted) => pull_requests.some((url) => `/${url}`.endsWith(`/${wanted.replace(/^#|\/$/g, "")}`)),
    branch: ({ branch }, wanted) => branch === wanted,
    tag: ({ tags }, wanted) => tags.some((tag) => tag.toLowerCase() === wanted.replace(/^#/, "").toLowerCase()),
  };

  /** A test of a conversation's id. The facts load only when one of these filters is set. */
  async function keeper(filters, root) {
    const asked = Object.keys(RULES).filter((name) => filters[name]?.trim());
    if (!asked.length) return () => true;
    const facts = await convexport.loadJson(`${root}recent/facts.js`);
    return (id) => Object.hasOwn(facts, id) && asked.every((name) => RULES[name](facts[id], filters[name].trim()));
  }

  convexport.ready(() => {
    const given = new URLSearchParams(convexport.query());
    const fold = document.querySelector(".by-facts");
    if (fold && Object.keys(RULES).some((name) => given.get(name))) fold.open = true;
  });

  return { keeper };
})();
