// Keeps the key of a locked site between its pages, and tells every page when the padlock is clicked in one of them.
"use strict";

/**
 * Gives `get()`, `keep(key, stay)` and `forget()` for the site with this salt. Each may return a promise.
 * `listen()` comes first, and again after the document is replaced. From then on, `onLock` hears of a padlock elsewhere.
 */
const convexportKeys = (() => {
  const frameAddress = new URL("lock-keys.html", document.currentScript.src).href;
  const PATIENCE = 10_000; // milliseconds

  /** Storage may be switched off, and then each page asks for the passphrase. */
  function inStorage(work) {
    try {
      return work();
    } catch {
      return null;
    }
  }

  // No tab can clear another's storage. So each click on the padlock starts a new round, and a key counts only in the
  // round in which it was kept.
  function inThisPage(salt, onLock) {
    const [slot, roundSlot] = [`convexport-key-${salt}`, `convexport-round-${salt}`];
    const round = () => `${localStorage.getItem(roundSlot)} `;
    const listen = () => addEventListener("storage", (event) => [roundSlot, null].includes(event.key) && onLock());

    function keptIn(storage) {
      const kept = storage.getItem(slot);
      if (kept?.startsWith(round())) return kept.slice(round().length);
      storage.removeItem(slot);
      return null;
    }

    return {
      listen,
      get: () => inStorage(() => keptIn(sessionStorage) || keptIn(localStorage)),
      keep: (key, stay) => inStorage(() => (stay ? localStorage : sessionStorage).setItem(slot, round() + key)),
      forget: () =>
        inStorage(() => {
          for (const storage of [sessionStorage, localStorage]) storage.removeItem(slot);
          localStorage.setItem(roundSlot, crypto.randomUUID());
        }),
    };
  }

  // Firefox gives each local file a storage of its own. So all pages ask one file, in a hidden frame.
  function throughFrame(salt, onLock) {
    let frame, loaded;

    function listen() {
      frame = Object.assign(document.createElement("iframe"), { src: `${frameAddress}#${salt}`, hidden: true });
      loaded = new Promise((resolve) => (frame.onload = resolve));
      addEventListener("message", ({ source, data }) => source === frame.contentWindow && data === "locked" && onLock());
      document.documentElement.append(frame);
    }

    async function ask(action, ...given) {
      await loaded;
      const { port1, port2 } = new MessageChannel();
      frame.contentWindow.postMessage({ action, given }, "*", [port2]);
      return new Promise((resolve) => {
        port1.onmessage = (event) => resolve(event.data);
        setTimeout(() => resolve(null), PATIENCE);
      });
    }

    return { listen, get: () => ask("get"), keep: (key, stay) => ask("keep", key, stay), forget: () => ask("forget") };
  }

  const isLocal = location.protocol === "file:";

  // On a host the frame stays silent, since any other site could embed it there and ask for the key.
  if (isLocal && document.documentElement.id === "key-frame") {
    const keys = inThisPage(location.hash.slice(1), () => parent.postMessage("locked", "*"));
    keys.listen();
    addEventListener("message", ({ source, data, ports }) => {
      if (source === parent) ports[0].postMessage(keys[data.action](...data.given));
    });
  }

  return isLocal ? throughFrame : inThisPage;
})();
