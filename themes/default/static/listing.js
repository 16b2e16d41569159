// Sorts and filters a listing over all its pages. The rows of the other pages load on first use.
"use strict";

convexport.ready(() => {
  const form = document.getElementById("filters");
  if (!form) return;
  const { kind, key, pageSize } = document.querySelector("main").dataset;
  const [list, more, status] = ["rows", "more", "status"].map((id) => document.getElementById(id));
  const pager = document.querySelector(".pager");
  const original = [...list.children];
  const orders = new Map([
    ["oldest", (a, b) => !a.time - !b.time || a.time.localeCompare(b.time)],
    ["messages", (a, b) => b.messages - a.messages],
    ["size", (a, b) => b.bytes - a.bytes],
    ["title", (a, b) => a.title.localeCompare(b.title)],
  ]);
  const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  let chosen = [];
  let turn = 0;

  function element(row) {
    const item = original[0].cloneNode(true);
    const texts = {
      title: row.title,
      prompt: row.prompt,
      branch: row.branch,
      added: row.added,
      source: row.source_name,
      project: row.project_name,
      messages: convexport.counted(row.messages, "message"),
      size: row.size,
      children: row.children ? convexport.counted(row.children, "sub-agent") : "",
    };
    for (const [name, text] of Object.entries(texts)) item.querySelector(`.${name}`)?.replaceChildren(text);
    item.querySelector(".title").href = `../conversations/${row.id}.html`;
    item.querySelector(".source").className = `source colour${row.colour}`;
    convexport.showTime(item.querySelector("time"), row.time);
    return item;
  }

  function showMore() {
    list.append(...chosen.slice(list.children.length, list.children.length + Number(pageSize)).map(element));
    more.hidden = list.children.length >= chosen.length;
  }

  /** As `convexport list` does, a filter on facts also finds sub-agents. */
  async function rowsFor(given) {
    const [rows, kept] = await Promise.all([convexport.loadJson("../recent/rows.js"), convexport.facts.kept(given, "../")]);
    if (!kept) return rows;
    const byId = new Map(rows.map((row) => [row.id, row]));
    const found = [...kept].map(([id, { row }]) => (row ? { ...row, title: `↳ ${row.title}` } : byId.get(id)));
    return found.filter(Boolean).sort((a, b) => b.time.localeCompare(a.time));
  }

  async function update() {
    const given = convexport.keepInAddress(form);
    const { filter = "", source, sort } = given;
    const narrowed = Object.keys(given).length > 0;
    const mine = ++turn;
    if (pager) pager.hidden = narrowed;
    if (!narrowed) {
      list.replaceChildren(...original);
      status.textContent = "";
      more.hidden = true;
      return;
    }
    const rows = await rowsFor(given);
    if (mine !== turn) return;
    const dated = new Set(rows.filter(convexport.days.matcher(filter.trim())));
    const isWord = !/[^\p{L}\p{N}]/u.test(filter.trim()); // "3d" and "today" may also stand in a title
    const words = plain(filter).split(/\s+/);
    chosen = rows.filter((row) => {
      if ((kind !== "all" && row[kind] !== key) || (source && row.source !== source)) return false;
      if (dated.has(row) || (dated.size && !isWord)) return dated.has(row);
      const text = plain([row.title, row.prompt, row.project_name, row.branch, row.added, ...row.days].join(" "));
      return words.every((word) => text.includes(word));
    });
    if (orders.has(sort)) chosen.sort(orders.get(sort));
    status.textContent = chosen.length ? convexport.counted(chosen.length, "conversation") : "No conversation fits.";
    list.replaceChildren();
    showMore();
  }

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", showMore);
  convexport.fillFromAddress(form);
  const shown = convexport.query() && update();
  convexport.keepPlace(
    () => list.children.length,
    async (count) => {
      await shown;
      while (list.children.length < count && !more.hidden) showMore();
    },
  );
});
