// The search page: hits as you type, with the query and the filters kept in the address.
"use strict";

convexport.ready(() => {
  const [form, input, results, status, more, help, template, placeTemplate] = "search query results status more help hit place"
    .split(" ")
    .map((id) => document.getElementById(id));
  const SPEAKERS = {
    user: "You", assistant: "The agent", task: "Task", plan: "Plan", note: "Note", memory: "Memory", thinking: "Thinking", event: "Event", tool: "Tool",
  };
  const [PAGE, AT_ONCE, PLACES, PAUSE] = [50, 8, 5, 120];
  let opening, shown, timer;
  let turn = 0;

  // Each snippet costs a file, so those further down wait until they come into view.
  const waiting = new WeakMap();
  const observer = new IntersectionObserver((seen) => seen.filter((one) => one.isIntersecting).forEach((one) => complete(one.target)));

  const pageOf = ({ id, isMemory }) => `${isMemory ? "memories" : "conversations"}/${id}.html`;

  /** Nodes for a line, with the query's words in <mark>. */
  function marked(line, marks) {
    const nodes = marks.flatMap(([start, end], index) => {
      const mark = document.createElement("mark");
      mark.textContent = line.slice(start, end);
      return [line.slice(marks[index - 1]?.[1] ?? 0, start), mark];
    });
    return [...nodes, line.slice(marks.at(-1)?.[1] ?? 0)];
  }

  /** Fills in a hit, or one of its other places. */
  function show(item, hit, { anchor, field, line, marks, isAnswer }) {
    if (field === "user" && hit.isSubAgent) field = "task";
    item.dataset.field = field;
    // The page marks the hit's words. It gets them from the storage, or where it can't read that, from its address.
    const words = new Set(convexport.storageIsPerFile ? marks.map(([start, end]) => line.slice(start, end)) : []);
    // An answer may lie deep in a long reply. The page finds it by its first words.
    const opening = (item.dataset.opening = isAnswer ? (line.match(/\p{L}+/gu) ?? []).slice(0, 6).join(" ") : "");
    const found = JSON.stringify({ id: hit.document.id, anchor, words: [...words], opening });
    const query = words.size || (opening && convexport.storageIsPerFile) ? `?${new URLSearchParams({ found })}` : "";
    item.querySelector("a").setAttribute("href", `${pageOf(hit.document)}${query}#${anchor}`);
    item.querySelector(".snippet").replaceChildren(...marked(line, marks));
    item.querySelector(".role").textContent = SPEAKERS[field];
    return item;
  }

  async function showOtherPlaces(item, hit, views) {
    const [button, list] = [item.querySelector(".others"), item.querySelector(".places")];
    let view;
    for (let count = 0; count < PLACES && (view = (await views.next()).value); count++) {
      const place = show(placeTemplate.content.firstElementChild.cloneNode(true), hit, view);
      list.append(place);
      if (!count) place.querySelector("a").focus();
    }
    button.hidden = !view?.hasMore;
  }

  async function complete(item) {
    const hit = waiting.get(item);
    waiting.delete(item);
    observer.unobserve(item);
    const views = hit?.views();
    const view = (await views?.next())?.value;
    if (!view) return;
    show(item, hit, view);
    item.querySelector(".others").hidden = !view.hasMore;
    item.querySelector(".others").addEventListener("click", () => showOtherPlaces(item, hit, views));
  }

  function element(hit, { index }) {
    const item = template.content.firstElementChild.cloneNode(true);
    const { id, title, project, source, day } = hit.document;
    const part = (name) => item.querySelector(`.${name}`);
    item.dataset.id = id;
    hit.isSubAgent = index.subAgents.has(id);
    part("kind").textContent = hit.isSubAgent ? "Sub-agent" : "";
    part("title").href = pageOf(hit.document);
    part("title").append(...marked(title || "Untitled", convexport.snippets.marks(title, hit.marked)));
    part("source").textContent = index.sources[source];
    part("source").className += ` ${[...form.elements.source.options].find((one) => one.value === source)?.className}`;
    part("project").textContent = index.projects[project];
    part("lacks").textContent = hit.lacks.length ? `Lacks: ${hit.lacks.join(", ")}` : "";
    convexport.showTime(part("day"), day);
    waiting.set(item, hit);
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

  async function find(given, mine) {
    if (!Object.keys(given).some((name) => name !== "match")) return undefined;
    const index = await (opening ??= convexport.index.open());
    const tell = (progress) => mine === turn && (status.textContent = progress);
    return { index, noun: given.q?.trim() ? "hit" : "conversation", ...(await convexport.find(index, given, tell)) };
  }

  function summary({ hits, notes, noun }) {
    if (!hits.length) return ["Nothing was found.", ...(notes.length ? notes : ["Try other words, or fewer filters."])].join(" ");
    return [convexport.counted(hits.length, noun), notes.join(" ")].filter(Boolean).join(". ");
  }

  async function update() {
    clearTimeout(timer);
    const mine = ++turn;
    let [found, items, message] = [undefined, [], ""];
    results.ariaBusy = "true";
    try {
      found = await find(convexport.keepInAddress(form), mine);
      if (found && mine === turn) {
        items = await nextItems(found, 0);
        message = summary(found);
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
    const item = target.closest("li");
    if (!item || convexport.storageIsPerFile) return;
    const words = [...new Set([...item.querySelector(".snippet").querySelectorAll("mark")].map((mark) => mark.textContent))];
    const found = { id: item.closest(".row").dataset.id, anchor: item.querySelector("a").hash.slice(1), words, opening: item.dataset.opening };
    convexport.remembered("found", JSON.stringify(found), "sessionStorage");
  });

  if (convexport.hasServer) form.elements.match.add(new Option("By meaning", "meaning"));
  convexport.fillFromAddress(form);
  input.focus();
  input.setSelectionRange(input.value.length, input.value.length);
  const first = update();
  convexport.keepPlace(
    () => results.children.length,
    async (count) => {
      await first;
      while (results.children.length < count && !more.hidden) append(await nextItems(shown, results.children.length));
    },
  );
});
