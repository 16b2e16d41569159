// The rest of a long output. Its page has the start, and the search index the whole; this fetches it on unfolding.
// It shows the text as exporter/site/steps.py and terminal.py do.
"use strict";

convexport.outputs = (() => {
  const SLAB = 30_000;
  const STYLES = { 1: "bold", 2: "dim", 3: "italic", 4: "underline" };
  const ENDS = { 22: ["bold", "dim"], 23: ["italic"], 24: ["underline"], 39: ["ansi"], 49: ["back"] };
  const completing = new WeakMap();

  const visible = (text) =>
    text.replace(/\r+\n?/g, "\n").replace(/[\0-\x08\x0b-\x1f\x7f]/g, (sign) => String.fromCharCode(0x2400 + Math.min(sign.charCodeAt(0), 0x21)));

  function nearest(colour) {
    if (colour.length === 1) {
      if (colour[0] < 16 || colour[0] > 231) return colour[0] < 16 ? colour[0] % 8 : 7;
      const cube = colour[0] - 16;
      colour = [Math.floor(cube / 36), Math.floor(cube / 6) % 6, cube % 6];
    }
    const middle = (Math.max(...colour) + Math.min(...colour)) / 2;
    return colour.reduce((sum, level, bit) => sum + (level > middle ? 1 << bit : 0), 0) || 7;
  }

  function apply(style, numbers) {
    while (numbers.length) {
      const number = numbers.shift();
      const tens = Math.floor(number / 10);
      const layer = tens === 3 || tens === 9 ? "ansi" : "back";
      if (number === 0) style.clear();
      else if (STYLES[number]) style.set(STYLES[number], STYLES[number]);
      else if (ENDS[number]) ENDS[number].forEach((name) => style.delete(name));
      else if (number === 38 || number === 48) style.set(layer, layer + nearest(numbers.splice(0, numbers[0] === 5 ? 2 : 4).slice(1)));
      else if ([3, 4, 9, 10].includes(tens) && number % 10 < 8) style.set(layer, layer + (number % 10));
    }
  }

  /** Pairs of a class and a text, from the offset `from` on. Colours that were set before it still hold. */
  function* coloured(text, from) {
    const style = new Map();
    let start = 0;
    for (const code of [...text.matchAll(convexport.chunks.TERMINAL_CODES), { index: text.length, 0: "" }]) {
      if (code.index > Math.max(start, from)) yield [[...style.values()].join(" "), visible(text.slice(Math.max(start, from), code.index))];
      start = code.index + code[0].length;
      const graphics = /^\x1b\[([0-9;:]{0,100})m$/.exec(code[0]);
      if (graphics) apply(style, graphics[1].split(/[;:]+/).map(Number));
    }
  }

  function addOutput(box, text, from) {
    let [slab, room] = [box.lastElementChild, SLAB];
    for (let [name, rest] of coloured(text, from)) {
      while (rest) {
        const lineEnd = rest.indexOf("\n", room);
        const length = Math.min(lineEnd < 0 ? rest.length : lineEnd + 1, room + SLAB);
        const piece = rest.slice(0, length);
        slab.append(name ? Object.assign(document.createElement("i"), { className: name, textContent: piece }) : piece);
        [rest, room] = [rest.slice(length), Math.max(room - length, 0)];
        if (rest) [slab, room] = [box.appendChild(document.createElement("pre")), SLAB];
      }
    }
  }

  function addCode(box, text, from, lines) {
    box.querySelector("code").append(visible(text.slice(from)));
    if (!lines) return;
    const [skipped, first, count] = lines.split(" ").map(Number);
    const column = document.createElement("li");
    column.textContent = "\n".repeat(skipped) + Array.from({ length: count }, (_, index) => first + index).join("\n");
    box.querySelector(".numbers").replaceChildren(column);
  }

  async function fetchRest(notice) {
    const box = notice.previousElementSibling;
    const place = box.id || box.closest("[id]").id;
    const chunks = await Promise.all(notice.dataset.in.split(" ").map((name) => convexport.chunks.read(`../search/text/${name}.js`)));
    const pieces = chunks.flat().filter(({ anchor, overlap }) => anchor === place && overlap !== undefined);
    const text = pieces.map(({ bytes, overlap }) => convexport.chunks.decoded(bytes.subarray(overlap))).join("");
    (box.matches(".code") ? addCode : addOutput)(box, text.replace(/(?<!\n)\n+$/, ""), Number(notice.dataset.from), notice.dataset.lines);
    notice.remove();
  }

  /** Completes those of the outputs in an element that are not folded away. */
  function complete(within) {
    const shown = [...within.querySelectorAll(".cut")].filter((notice) => !notice.closest("details:not([open])"));
    const attempt = (notice) =>
      fetchRest(notice).catch(() => {
        completing.delete(notice);
        notice.classList.add("failed");
      });
    for (const notice of shown) if (!completing.has(notice)) completing.set(notice, attempt(notice));
    return Promise.all(shown.map((notice) => completing.get(notice)));
  }

  addEventListener("toggle", (event) => event.target.open && complete(event.target), true);
  return { complete };
})();
