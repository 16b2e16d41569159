// The filters on what conversations did, as in exporter/archive/filters.py. Listings and search share them.
"use strict";

convexport.facts = (() => {
  const slashed = (path) => path.replaceAll("\\", "/");

  /** The end of a path will do, and so will a folder that it lies in. */
  function hasFile({ files, cwd }, given) {
    const wanted = slashed(given).replace(/^\.\//, "").replace(/\/+$/, "");
    if (!/^(\/|.:\/)/.test(wanted)) return files.some((path) => slashed(`/${path}/`).includes(`/${wanted}/`));
    return files.flatMap((path) => [`${path}/`, `${cwd}/${path}/`]).some((path) => slashed(path).startsWith(`${wanted}/`));
  }

  const RULES = {
    file: hasFile,
    commit: ({ commits }, wanted) => commits.some((hash) => hash.startsWith(wanted.toLowerCase()) || wanted.toLowerCase().startsWith(hash)),
    pr: ({ pull_requests }, wanted) => pull_requests.some((url) => `/${url}`.endsWith(`/${wanted.replace(/^#|\/$/g, "")}`)),
    branch: ({ branch }, wanted) => branch === wanted,
    tag: ({ tags }, wanted) => tags.some((tag) => tag.toLowerCase() === wanted.replace(/^#/, "").toLowerCase()),
  };

  /** The facts of the conversations that the filters keep, by id. Null if none of these filters is set. */
  async function kept(filters, root) {
    const asked = Object.keys(RULES).filter((name) => filters[name]?.trim());
    if (!asked.length) return null;
    const all = Object.entries(await convexport.loadJson(`${root}recent/facts.js`));
    return new Map(all.filter(([, facts]) => asked.every((name) => RULES[name](facts, filters[name].trim()))));
  }

  convexport.ready(() => {
    const given = new URLSearchParams(convexport.query());
    const fold = document.querySelector(".by-facts");
    if (fold && Object.keys(RULES).some((name) => given.get(name))) fold.open = true;
  });

  return { kept };
})();
