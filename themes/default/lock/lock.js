// Opens a page of a locked site, and leads its links, pictures and data to their encrypted files.
// exporter/share/lock.py is the other half.
"use strict";

(() => {
  const top = new URL("..", document.currentScript.src).href;
  const styles = document.querySelector("link[rel=stylesheet]").href;
  const [form, message, input] = ["unlock", "lock-message", "passphrase"].map((id) => document.getElementById(id));
  const { salt, iterations, check } = form.dataset;
  const keys = convexportKeys(salt, showLocked);
  const ALTERED = "This file of the site was altered or damaged, so it is not shown. Publish the site again.";
  const NONCE = 12;
  const TYPES = { txt: "text/plain;charset=utf-8", pdf: "application/pdf", jpg: "image/jpeg" };
  for (const suffix of ["png", "jpeg", "gif", "webp", "avif", "bmp"]) TYPES[suffix] = `image/${suffix}`;

  const encode = (text) => new TextEncoder().encode(text);
  const decode = (bytes) => new TextDecoder().decode(bytes);
  function fromBase64(text) {
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
    return bytes;
  }

  // Keys

  let contentKey, nameKey;

  async function masterKey(passphrase) {
    const typed = await crypto.subtle.importKey("raw", encode(passphrase.normalize("NFKC").trim()), "PBKDF2", false, ["deriveBits"]);
    const how = { name: "PBKDF2", hash: "SHA-256", salt: fromBase64(salt), iterations: Number(iterations) };
    return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.deriveBits(how, typed, 256))));
  }

  async function useKey(master) {
    const key = await crypto.subtle.importKey("raw", fromBase64(master), "HKDF", false, ["deriveKey"]);
    const derive = (use, kind, work) =>
      crypto.subtle.deriveKey({ name: "HKDF", hash: "SHA-256", salt: new Uint8Array(), info: encode(use) }, key, kind, false, [work]);
    contentKey = await derive("content", { name: "AES-GCM", length: 256 }, "decrypt");
    nameKey = await derive("names", { name: "HMAC", hash: "SHA-256", length: 256 }, "sign");
  }

  /** Null if the key is wrong, or the file is not the one that was published under this name. */
  async function unseal(text, name) {
    try {
      const sealed = fromBase64(text);
      const how = { name: "AES-GCM", iv: sealed.subarray(0, NONCE), additionalData: encode(name) };
      const packed = await crypto.subtle.decrypt(how, contentKey, sealed.subarray(NONCE));
      return await new Response(new Response(packed).body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
    } catch {
      return null;
    }
  }

  // Addresses

  let here; // the address that this page has in the open site

  /** The path below the site's top that `address` means, or null if it leads elsewhere or is already a locked one. */
  function pathOf(address) {
    const url = URL.canParse(address, here) && new URL(address, here);
    if (!url || !url.href.startsWith(top) || /^[#?]|^$/.test(address)) return null;
    const path = decodeURIComponent(url.pathname.slice(new URL(top).pathname.length));
    return /^pages\/[0-9a-f]{32}\.html$/.test(path) ? null : path;
  }

  async function nameOf(path) {
    if (path === "index.html" || path === "search.html" || path.startsWith("static/")) return path;
    const mac = new Uint8Array(await crypto.subtle.sign("HMAC", nameKey, encode(path)));
    const name = [...mac.subarray(0, 16)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
    return path.endsWith(".html") ? `pages/${name}.html` : `data/${name}.js`;
  }

  /** A query goes after a `#`, where the host does not see what is searched for. */
  async function lockedAddress(address) {
    const path = pathOf(address);
    if (path === null) return address;
    const { search, hash } = new URL(address, here);
    return top + (await nameOf(path)) + (search && !hash ? `#${search}` : search + hash);
  }

  // Data and pictures

  window.convexportSealed = (text) => {
    document.currentScript.sealed = text;
  };

  /** `fresh` is for a file whose content can change under its name. */
  async function read(address, fresh) {
    const name = await nameOf(pathOf(address));
    const script = document.createElement("script");
    script.src = top + name + (fresh && location.protocol !== "file:" ? `?visit=${Date.now()}` : "");
    const loaded = await new Promise((resolve) => {
      script.onload = script.onerror = (event) => resolve(event.type === "load");
      document.head.append(script);
    });
    script.remove();
    const data = loaded && (await unseal(script.sealed, name));
    if (data) return data;
    const fault = document.getElementById("lock-fault") || document.body.appendChild(document.createElement("p"));
    Object.assign(fault, { id: "lock-fault", role: "alert" });
    fault.textContent = loaded ? ALTERED.replace("This file", "A file") : "A file of the site is missing. Reload the page, or publish the site again.";
    throw new Error(fault.textContent);
  }

  async function fileAt(address) {
    return new Blob([await read(address)], { type: TYPES[address.split(".").pop()] || "application/octet-stream" });
  }

  async function showPicture(picture) {
    const reader = new FileReader();
    reader.onload = () => (picture.src = reader.result);
    reader.readAsDataURL(await fileAt(picture.dataset.locked));
  }

  async function openFile(address) {
    const [link, file] = [document.createElement("a"), await fileAt(address)];
    link.href = URL.createObjectURL(file);
    if (file.type === "application/octet-stream") link.download = address.split("/").pop();
    link.click();
  }

  // Links

  const waiting = new WeakMap(); // for each link, the work of finding its locked address

  function relink(element) {
    const attribute = element.matches("form") ? "action" : "href";
    const address = element.getAttribute(attribute);
    const path = pathOf(address);
    if (path === null || element.dataset.leadsTo === address) return;
    if (path.startsWith("assets/")) {
      element.dataset.file = address;
      return element.setAttribute(attribute, "#");
    }
    const work = lockedAddress(address).then((locked) => {
      if (waiting.get(element) !== work) return;
      waiting.delete(element);
      element.setAttribute(attribute, (element.dataset.leadsTo = locked));
    });
    waiting.set(element, work);
  }

  function followLinks() {
    const LINKS = "a[href], form[action]";
    new MutationObserver((changes) => {
      for (const { type, target, addedNodes } of changes) {
        for (const node of type === "attributes" ? [target] : addedNodes) {
          if (node.matches?.(LINKS)) relink(node);
          node.querySelectorAll?.(LINKS).forEach(relink);
        }
      }
    }).observe(document, { subtree: true, childList: true, attributeFilter: ["href"] });

    addEventListener("click", (event) => {
      const link = event.target.closest?.("a");
      if (!link?.dataset.file && !waiting.has(link)) return;
      event.preventDefault();
      if (link.dataset.file) openFile(link.dataset.file);
      else waiting.get(link).then(() => location.assign(link.getAttribute("href")));
    });
    addEventListener("submit", async (event) => {
      const { target } = event;
      if (event.defaultPrevented || !target.hasAttribute("action")) return;
      event.preventDefault();
      location.assign(await lockedAddress(`${target.getAttribute("action")}?${new URLSearchParams(new FormData(target))}`));
    });
    addEventListener("hashchange", () => location.hash.startsWith("#?") && location.reload());
  }

  // The page

  function showLocked() {
    document.documentElement.hidden = true;
    location.reload();
  }

  async function lockAgain() {
    await keys.forget();
    showLocked();
  }

  /** Back and Forward can bring a page out of the browser's memory, open as it was left. */
  async function showIfStillOpen() {
    document.documentElement.hidden = true;
    if (await keys.get()) document.documentElement.hidden = false;
    else location.reload();
  }

  /** The search page leaves the words of a hit for the page that it leads to. */
  function forgetFoundWords() {
    try {
      sessionStorage.removeItem("convexport-found");
    } catch {
      // Storage is switched off, so there are none.
    }
  }

  function addToPage() {
    keys.listen();
    const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: styles });
    const button = Object.assign(document.createElement("button"), { id: "lock-again", type: "button", className: "icon-button" });
    button.title = button.ariaLabel = "Lock";
    button.addEventListener("click", lockAgain);
    document.head.append(link);
    (document.querySelector("header.bar") || document.body).append(button);
    const nearby = new IntersectionObserver((sightings) => {
      for (const { target } of sightings.filter((sighting) => sighting.isIntersecting)) {
        nearby.unobserve(target);
        showPicture(target);
      }
    }, { rootMargin: "1000px" });
    for (const picture of document.querySelectorAll("img[data-locked]")) nearby.observe(picture);
  }

  function show(text) {
    const [state, lineEnd] = [history.state, text.indexOf("\n")];
    here = top + text.slice(0, lineEnd);
    window.convexportLock = {
      path: new URL(here).pathname,
      address: lockedAddress,
      packed: async (address, fresh) => /"(.*)"/.exec(decode(await read(address, fresh)))[1],
    };
    document.open(); // it drops every listener, so they are added after it
    history.replaceState(state, "");
    followLinks();
    document.addEventListener("DOMContentLoaded", addToPage);
    addEventListener("pageshow", (event) => event.persisted && showIfStillOpen());
    document.write(text.slice(lineEnd + 1));
    document.close();
  }

  /** Returns whether the key is the site's. If it is, `keep` is awaited before the page shows. */
  async function open(master, keep) {
    await useKey(master);
    // A host may serve a page without its suffix, and index.html as its folder.
    const name = (location.pathname.slice(new URL(top).pathname.length) || "index").replace(/(\.html)?$/, ".html");
    const page = await unseal(document.getElementById("sealed")?.dataset.sealed, name);
    if (!page && !(await unseal(check, "lock.json"))) return false;
    await keep?.();
    if (page) show(decode(page));
    else [form.hidden, message.textContent] = [true, ALTERED];
    return true;
  }

  async function start() {
    if (!crypto.subtle) {
      message.textContent = "This site is locked, and a browser can open it only over HTTPS or from a folder.";
      return;
    }
    keys.listen();
    const kept = await keys.get();
    if (kept && (await open(kept).catch(() => false))) return;
    forgetFoundWords();
    form.hidden = false;
    input.focus();
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      message.textContent = "Unlocking…";
      try {
        const master = await masterKey(input.value);
        if (await open(master, () => keys.keep(master, document.getElementById("stay").checked))) return;
        message.textContent = "Wrong passphrase. Try again.";
        input.select();
      } catch {
        message.textContent = ALTERED;
      }
    });
  }

  start();
})();
