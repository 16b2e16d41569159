// The search page: hits as you type, with the query and the filters kept in the address.
"use strict";

convexport.ready(() => {
  const [form, input, results, status, more, help, template] = ["search", "query", "results", "status", "more", "help", "hit"].map(
    (id) => document.getElementById(id),
  );
  const ROLES = { user: ["user"], assistant: ["assistant", "thinking"], tool: ["tool"], event: ["event"] };
  const SPEAKERS = { user: "You", assistant: "The agent", memory: "Memory", thinking: "Thinking", event: "Event", tool: "Tool" };
  const [PAGE, AT_ONCE, PAUSE] = [50, 8, 120];
  let opening, shown, timer;
  let turn = 0;

  // Each snippet costs a file, so those further down wait until they come into view.
  const waiting = new WeakMap();
  const observer = new IntersectionObserver((seen) => seen.filter((one) => one.isIntersecting).forEach((one) => complete(one.target)));

  async function complete(item) {
    const { hit, query } = waiting.get(item) ?? {};
    waiting.delete(item);
    observer.unobserve(item);
    if (!hit?.place) return;
    const { anchor, line } = await convexport.snippets.at(hit.place);
    const link = item.querySelector(".title");
    link.setAttribute("href", `${link.getAttribute("href")}#${anchor}`);
    item.querySelector(".snippet").replaceChildren(...convexport.snippets.marked(line, query));
  }

  function element(hit, { index, query }) {
    const item = template.content.firstElementChild.cloneNode(true);
    const { id, title, project, source, updated, isMemory } = hit.document;
    const field = convexport.index.FIELDS[hit.place?.field];
    const part = (name) => item.querySelector(`.${name}`);
    item.dataset.id = id;
    item.dataset.field = field ?? "title";
    part("title").href = `${isMemory ? "memories" : "conversations"}/${id}.html`;
    part("title").append(...convexport.snippets.marked(title || "Untitled", query));
    part("source").textContent = index.sources[source];
    part("source").className += ` ${[...form.elements.source.options].find((one) => one.value === source)?.className}`;
    part("project").textContent = index.projects[project];
    part("role").textContent = SPEAKERS[field] ?? "Title";
    convexport.showTime(part("day"), updated);
    waiting.set(item, { hit, query });
    return item;
  }

  async function nextItems(found, from) {
    const items = found.hits.slice(from, from + PAGE).map((hit) => element(hit, found));
    await Promise.all(items.slice(0, AT_ONCE).map(complete));
    return items;
  }

  function append(items) {
    results.append(...items);
    for (const item of items) observer.observe(item);
    more.hidden = results.children.length >= (shown?.hits.length ?? 0);
  }

  async function find({ q = "", project, source, role, since, until }) {
    const query = convexport.words.parse(q);
    if (!query.wanted.length) return undefined;
    const index = await (opening ??= convexport.index.open());
    const chosen = index.documents.filter(
      (one) =>
        (!project || one.project === project) &&
        (!source || one.source === source) &&
        (!since || one.updated.slice(0, 10) >= since) &&
        (!until || (one.started && one.started.slice(0, 10) <= until)),
    );
    const fields = Object.hasOwn(ROLES, role) ? ROLES[role] : undefined;
    return { index, query, hits: await convexport.rank(index.parts, query, chosen, fields) };
  }

  async function update() {
    clearTimeout(timer);
    const mine = ++turn;
    let [found, items, message] = [undefined, [], ""];
    results.ariaBusy = "true";
    try {
      found = await find(convexport.keepInAddress(form));
      if (found && mine === turn) {
        items = await nextItems(found, 0);
        message = items.length ? convexport.counted(found.hits.length, "hit") : "Nothing was found. Try fewer words or filters.";
      }
    } catch {
      [found, opening] = [];
      message = "A part of the index did not load. If the site was just rebuilt, reload this page.";
    }
    if (mine !== turn) return;
    shown = found;
    observer.disconnect();
    results.replaceChildren();
    append(items);
    status.textContent = message;
    help.hidden = items.length > 0;
    results.ariaBusy = "false";
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    turn++;
    results.ariaBusy = "true";
    timer = setTimeout(update, PAUSE);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await update();
    convexport.moveInRows(1);
  });
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  more.addEventListener("click", async () => {
    const found = shown;
    more.hidden = true;
    const items = await nextItems(found, results.children.length);
    if (found !== shown) return;
    append(items);
    items[0].querySelector("a").focus();
  });
  document.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.isComposing || !(event.target === input || results.contains(event.target))) return;
    event.preventDefault();
    if (step < 0 && event.target === results.querySelector("a")) input.focus();
    else if (step > 0 || event.target !== input) convexport.moveInRows(step);
  });
  results.addEventListener("click", ({ target }) => {
    const item = target.closest(".row");
    if (!item) return;
    const words = [...new Set([...item.querySelectorAll(".snippet mark")].map((mark) => mark.textContent))];
    const found = { id: item.dataset.id, anchor: item.querySelector("a").hash.slice(1), words };
    convexport.remembered("found", JSON.stringify(found), "sessionStorage");
  });

  convexport.fillFromAddress(form);
  input.focus();
  input.setSelectionRange(input.value.length, input.value.length);
  update();
});
