// What every page has: the colour scheme, times in the reader's language, keys, and loading data.
"use strict";

const convexport = (() => {
  const root = document.documentElement;
  root.classList.add("js");

  /** Storage may be switched off, and then nothing is remembered. */
  function remembered(name, value, storage = "localStorage") {
    try {
      if (value === undefined) return window[storage].getItem(`convexport-${name}`);
      window[storage].setItem(`convexport-${name}`, value);
    } catch {
      return null;
    }
    return value;
  }

  // Firefox gives each local file a storage of its own. So there, all pages also keep the reader's choices with one file,
  // in a hidden frame. An exported page has no other files.
  const ownAddress = document.currentScript.src;
  const storageIsPerFile = location.protocol === "file:" && navigator.userAgent.includes("Firefox/") && ownAddress !== "";
  const frame = storageIsPerFile && Object.assign(document.createElement("iframe"), { src: new URL("choices.html", ownAddress), hidden: true });
  const sharedChoices = new Promise((resolve) => {
    if (!frame) return;
    addEventListener("message", ({ source, data }) => source === frame.contentWindow && resolve(data));
    root.append(frame);
  });

  function choose(name, value) {
    remembered(name, value);
    sharedChoices.then(() => frame.contentWindow.postMessage({ name, value }, "*"));
  }

  /** Calls `apply` with what the reader last chose, and once more if the frame knows of a later choice. */
  function followChoice(name, apply) {
    apply(remembered(name) ?? "");
    sharedChoices.then((choices) => name in choices && choices[name] !== remembered(name) && apply(remembered(name, choices[name])));
  }
  followChoice("scheme", (scheme) => (root.dataset.scheme = scheme));

  function switchScheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const scheme = (root.dataset.scheme || system) === "dark" ? "light" : "dark";
    root.dataset.scheme = scheme === system ? "" : scheme;
    choose("scheme", root.dataset.scheme);
  }

  const formats = new Map();

  /** In the archive's zone. A day, and a time without a zone, show as they were written. */
  function timeText(time, onlyDay) {
    const timeZone = time.endsWith("Z") ? root.dataset.zone || "UTC" : "UTC";
    const date = new Date(time.includes("T") && !time.endsWith("Z") ? `${time}Z` : time);
    const key = `${timeZone} ${onlyDay}`;
    const options = { dateStyle: "medium", timeStyle: onlyDay ? undefined : "short", timeZone };
    if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(undefined, options));
    return isNaN(date) ? "" : formats.get(key).format(date);
  }

  function showTime(element, time = element.dateTime) {
    if (time) element.dateTime = time;
    element.textContent = time ? timeText(time, element.matches(".day")) || element.textContent : "";
  }

  // Data comes as scripts that call convexportData: a page on file:// may not fetch.
  const loading = new Map();
  window.convexportData = (text) => {
    document.currentScript.packed = text;
  };

  // A reload does not ask again for what scripts load, so a file whose name stays gets a new address on each visit.
  const visit = `visit=${Date.now()}`;

  // In a locked site, files lie encrypted under other names.
  const lock = window.convexportLock;

  function packedAt(url, fresh) {
    if (lock) return lock.packed(url, fresh);
    const script = document.createElement("script");
    script.src = fresh && location.protocol !== "file:" ? `${url}${url.includes("?") ? "&" : "?"}${visit}` : url;
    return new Promise((resolve, reject) => {
      script.onload = () => resolve(script.packed);
      script.onerror = () => reject(new Error(`${url} did not load`));
      document.head.append(script);
    }).finally(() => script.remove());
  }

  function load(url, { namedByContent } = {}) {
    if (!loading.has(url)) {
      loading.set(url, packedAt(url, !namedByContent).then(inflate));
      loading.get(url).catch(() => loading.delete(url));
    }
    return loading.get(url);
  }

  /** The one way for a script to open another page. */
  async function go(url, how = "assign") {
    location[how](lock ? await lock.address(url) : url);
  }
  const path = lock?.path ?? location.pathname;

  async function inflate(text) {
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  }

  const loadJson = async (url) => JSON.parse(new TextDecoder().decode(await load(url)));

  /** The address's `?…`. A locked site keeps it after a `#`, where the host does not see it. */
  const query = () => (location.hash.startsWith("#?") ? location.hash.slice(1) : location.search);

  /** Fills a form from the address; `keepInAddress` is the way back. */
  function fillFromAddress(form) {
    for (const [name, value] of new URLSearchParams(query())) {
      const field = form.elements.namedItem(name);
      if (!field) continue;
      if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
      field.value = field.type === "date" ? convexport.days.named(value) : value;
    }
  }

  function keepInAddress(form) {
    const given = [...new FormData(form)].filter(([, value]) => value);
    const tail = given.length ? `${lock ? "#" : ""}?${new URLSearchParams(given)}` : "";
    history.replaceState(history.state, "", location.pathname + tail);
    return Object.fromEntries(given);
  }

  /**
   * Back returns to the reader's place. `describe` tells what they have opened; `restore` gets that back and is
   * awaited.
   */
  async function keepPlace(describe, restore) {
    const place = history.state;
    const save = () => history.replaceState({ opened: describe(), top: scrollY }, "");
    let timer;
    const saveSoon = () => {
      clearTimeout(timer);
      timer = setTimeout(save, 200);
    };
    if (place) {
      await restore(place.opened);
      scrollTo(0, place.top);
    }
    // Browsers limit how often the state may be written, so only what can lead away writes it at once.
    for (const event of ["scroll", "toggle"]) addEventListener(event, saveSoon, true);
    for (const event of ["click", "change", "submit"]) addEventListener(event, save, true);
  }

  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

  function moveInRows(step) {
    const links = [...document.querySelectorAll(".rows .title")];
    const index = links.indexOf(document.activeElement);
    links[index < 0 ? 0 : index + step]?.focus();
  }

  const keys = {
    "/": () => document.querySelector("input[name=q]")?.focus(),
    "?": () => document.getElementById("keys").showModal(),
    j: () => moveInRows(1),
    k: () => moveInRows(-1),
    "[": () => document.querySelector("a[rel=prev]")?.click(),
    "]": () => document.querySelector("a[rel=next]")?.click(),
  };

  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
    const altGraph = event.getModifierState("AltGraph");
    if (typing || event.metaKey || ((event.ctrlKey || event.altKey) && !altGraph)) return;
    if (!Object.hasOwn(keys, event.key) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    keys[event.key]();
  });

  const ready = (work) => document.addEventListener("DOMContentLoaded", work);
  ready(() => {
    for (const element of document.querySelectorAll("time[datetime]")) showTime(element);
    document.getElementById("scheme")?.addEventListener("click", switchScheme);
    document.getElementById("show-keys")?.addEventListener("click", keys["?"]);
  });

  return {
    choose, counted, fillFromAddress, followChoice, go, path, keepInAddress, keepPlace, keys, load, loadJson, moveInRows, query, ready,
    remembered, showTime, storageIsPerFile, timeText,
  };
})();

// Reads a chunk of the search index, as exporter/search/passages.py does. Search and long outputs both need that.
convexport.chunks = (() => {
  const BETWEEN = 0xff;
  const TERMINAL_CODES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])/g;
  const decoded = (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  const anchorOf = (message, block) => (message < 0 ? `note${block}` : block ? `m${message}-${block}` : `m${message}`);

  /** Its passages. A piece of a long output has an `overlap`: so many of its bytes repeat the piece before it. */
  async function read(url) {
    const [bytes, pieces] = [await convexport.load(url, { namedByContent: true }), []];
    for (let start = 0; start < bytes.length; start += pieces.at(-1).length + 1) {
      const end = bytes.indexOf(BETWEEN, start);
      pieces.push(bytes.subarray(start, end < 0 ? bytes.length : end));
    }
    return JSON.parse(decoded(pieces[0])).map(([field, message, block, overlap, fate], index) => (
      { field, anchor: anchorOf(message, block), overlap: overlap ?? undefined, fate, bytes: pieces[index + 1] }
    ));
  }

  /** A passage's text as it is searched. */
  function searched({ bytes, overlap }) {
    return overlap === undefined ? decoded(bytes) : decoded(bytes).replace(TERMINAL_CODES, "").normalize("NFC");
  }

  return { TERMINAL_CODES, decoded, read, searched };
})();
