// A conversation: opening at a message, the outline, folding and keys.
"use strict";

convexport.ready(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const main = document.querySelector("main");
  const [onlySaid, unfold] = ["only-said", "unfold"].map((id) => document.getElementById(id));
  const outline = document.querySelector(".outline");
  const overview = main.dataset.overview && convexport.loadJson(main.dataset.overview);
  const narrow = matchMedia("(max-width: 62rem)");
  const foldLine = () => (narrow.matches ? 130 : 90); // pixels from the top: a turn that starts above it is being read

  /** Opens whatever hides the element that the address names, on whichever page it is. */
  async function reveal() {
    const id = location.hash.slice(1);
    const moving = /^(first|last)(\.turn|\.user)$/.exec(id);
    if (moving) return arrive(moving);
    const target = document.getElementById(id);
    if (!target) return (overview && goToPageOf(id, await overview)) || reloadIfCached();
    if (target === main) return;
    if (target.closest(".work")) onlySaid.checked = false;
    for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    if (found(target)) setFolds(all(".rest", target.closest(".turn") || target), true);
    if (narrow.matches && outline) outline.open = false;
    const first = target.matches(".turn > header + *") && target.parentElement;
    (target.closest(".step") || first || target).scrollIntoView();
    await convexport.outputs.complete(target.closest("details") || target);
    markFound(target);
  }

  /** A host may let the browser keep a page that is older than the link to it. A reload asks the host again. */
  function reloadIfCached() {
    const [arrival] = performance.getEntriesByType("navigation");
    if (location.protocol === "file:" || !arrival || arrival.type === "reload" || arrival.transferSize > 0) return;
    history.replaceState(null, "");
    location.reload();
  }

  /** Returns whether that is another page. */
  function goToPageOf(id, { pages, children }) {
    const message = /^m(\d+)/.exec(id);
    let page = message ? pages.findLastIndex(([, start]) => start <= Number(message[1])) : -1;
    if (id.startsWith("agent-")) page = children[id.slice(6)] ?? pages.length - 1;
    if (!pages[page] || page + 1 === Number(main.dataset.page)) return false;
    convexport.go(pages[page][0] + location.search + location.hash, "replace");
    return true;
  }

  /** The search page leaves the words of the hit that was opened. The first may be deep in a long output. */
  function found(target) {
    const inAddress = convexport.storageIsPerFile && new URLSearchParams(location.search).get("found");
    const hit = JSON.parse(inAddress || convexport.remembered("found", undefined, "sessionStorage"));
    return hit?.anchor === target.id && convexport.path.includes(hit.id) ? hit : {};
  }

  function markFound(target) {
    const { words = [], opening } = found(target);
    if (!words.length && !opening) return;
    const nodes = [];
    const walker = document.createTreeWalker(target.matches("details") ? target.lastElementChild : target, NodeFilter.SHOW_TEXT);
    let text = "";
    while (walker.nextNode()) {
      nodes.push([walker.currentNode, text.length]);
      text += walker.currentNode.data;
    }
    const point = (offset, isEnd) => {
      const [node, start] = nodes.findLast(([, from]) => (isEnd ? from < offset : from <= offset));
      return [node, offset - start];
    };
    const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+"));
    const rangeOf = (match) => {
      const range = new Range();
      range.setStart(...point(match.index, false));
      range.setEnd(...point(match.index + match[0].length, true));
      return range;
    };
    const ranges = [];
    for (const match of words.length ? text.matchAll(new RegExp(pattern.join("|"), "gi")) : []) {
      if (ranges.push(rangeOf(match)) === 200) break;
    }
    const answer = opening && text.match(new RegExp(opening.split(/\P{L}+/u).join("\\P{L}*"), "u"));
    const first = answer ? rangeOf(answer) : ranges[0];
    if (!first) return reloadIfCached();
    if (window.Highlight) CSS.highlights.set("found", new Highlight(...ranges));
    first.startContainer.parentElement.closest("pre")?.classList.add("laid-out");
    // The browser's own jump to the anchor comes later, and would undo this one.
    const show = () => requestAnimationFrame(() => scrollToRange(first));
    if (document.readyState === "complete") show();
    else addEventListener("load", show);
  }

  function scrollToRange(range) {
    const box = range.startContainer.parentElement.closest(".output, .lines, .diff");
    const top = () => range.getBoundingClientRect().top;
    if (box) box.scrollTop += top() - box.getBoundingClientRect().top - box.clientHeight / 2;
    if (top() > innerHeight * 0.8) scrollBy(0, top() - innerHeight / 2);
  }

  function currentTurn(turns) {
    const focused = document.activeElement.closest(".turn");
    const box = focused?.getBoundingClientRect();
    if (box && box.bottom > 0 && box.top < innerHeight) return focused;
    return turns.findLast((turn) => turn.getBoundingClientRect().top < foldLine());
  }

  const shownTurns = () => all(".turn").filter((turn) => turn.offsetParent);

  function move(step, selector) {
    const turns = shownTurns();
    const index = turns.indexOf(currentTurn(turns));
    const ahead = step > 0 ? turns.slice(index + 1) : turns.slice(0, Math.max(index, 0)).reverse();
    const turn = ahead.find((one) => one.matches(selector));
    if (turn) return focusOn(turn);
    const link = document.querySelector(`a[rel=${step > 0 ? "next" : "prev"}]`);
    if (link) convexport.go(`${link.href}#${step > 0 ? "first" : "last"}${selector}`);
  }

  /** Goes on with a move that began on another page. */
  function arrive([, end, selector]) {
    const turns = shownTurns().filter((turn) => turn.matches(selector));
    const link = document.querySelector(`a[rel=${end === "first" ? "next" : "prev"}]`);
    if (turns.length) focusOn(turns.at(end === "first" ? 0 : -1));
    else if (link) convexport.go(link.href + location.hash, "replace");
  }

  function focusOn(turn) {
    turn.tabIndex = -1;
    turn.focus({ preventScroll: true });
    turn.scrollIntoView();
  }

  function setFolds(folds, open) {
    for (const fold of folds) fold.open = open;
  }

  function markCurrentPrompt() {
    const turn = all(".turn.user").findLast((one) => one.getBoundingClientRect().top < innerHeight / 3);
    const link = outline.querySelector(turn ? `a[href="${turn.querySelector(".stamp").hash}"]` : "a[href^='#']");
    if (!link || link.ariaCurrent) return;
    outline.querySelector("[aria-current]")?.removeAttribute("aria-current");
    link.ariaCurrent = "true";
    const list = link.closest("ol");
    list.scrollTop = link.offsetTop - list.clientHeight / 2;
  }

  function completeOutline({ pages }) {
    const here = Number(main.dataset.page) - 1;
    const items = pages.flatMap(([name, , prompts], page) =>
      prompts.map(([anchor, text, rewound]) => {
        const [item, link] = ["li", "a"].map((tag) => document.createElement(tag));
        link.href = `${page === here ? "" : name}#${anchor}`;
        link.textContent = text;
        item.classList.toggle("rewound", rewound);
        item.append(link);
        return item;
      }),
    );
    outline.querySelector("ol").replaceChildren(...items);
    for (const total of all(".pager .of")) total.textContent = ` of ${pages.length}`;
    markCurrentPrompt();
  }

  // The markup of steps is spare, so these are added here: the reader's way to write a time, and scrolling by keys.
  const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short", timeZone: "UTC" });
  for (const link of all(".step > div > a")) {
    if (/^\d\d:\d\d$/.test(link.textContent)) link.textContent = clock.format(new Date(`2000-01-01T${link.textContent}Z`));
  }
  for (const box of all(".output, .lines, .diff")) box.tabIndex = 0;

  Object.assign(convexport.keys, {
    j: () => move(1, ".turn"),
    k: () => move(-1, ".turn"),
    n: () => move(1, ".user"),
    p: () => move(-1, ".user"),
    t: () => onlySaid.click(),
    e: () => unfold.click(),
    o: () => {
      const turns = shownTurns();
      const folds = all("details", currentTurn(turns) || turns[0] || main);
      setFolds(folds, folds.some((fold) => !fold.open));
    },
  });

  unfold.addEventListener("click", () => {
    const open = unfold.ariaPressed !== "true";
    unfold.ariaPressed = String(open);
    setFolds(all(".transcript details"), open);
  });
  let isOpening = true; // a choice that comes later must not move the reader from their place
  convexport.followChoice("only-said", (choice) => {
    if (!onlySaid.disabled && (isOpening || (!location.hash && !history.state))) onlySaid.checked = choice === "true";
  });
  isOpening = false;
  onlySaid.addEventListener("change", () => convexport.choose("only-said", String(onlySaid.checked)));

  if (outline) {
    narrow.onchange = () => (outline.open = !narrow.matches);
    narrow.onchange();
    addEventListener("scroll", markCurrentPrompt, { passive: true });
    markCurrentPrompt();
    if (overview) overview.then(completeOutline);
  }
  addEventListener("hashchange", reveal);
  const folds = all(".transcript details");
  const describe = () => ({ onlySaid: onlySaid.checked, open: [...folds.keys()].filter((index) => folds[index].open) });
  const restore = (opened) => {
    onlySaid.checked = opened.onlySaid;
    setFolds(opened.open.map((index) => folds[index]).filter(Boolean), true);
    return convexport.outputs.complete(main);
  };
  if (location.hash && !history.state) reveal();
  convexport.keepPlace(describe, restore);
});
