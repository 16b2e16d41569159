// Days as a reader types them. The spans are those of exporter/archive/filters.py.
"use strict";

convexport.days = (() => {
  const DAY = 24 * 60 * 60 * 1000;
  const iso = (time) => new Date(time).toISOString().slice(0, 10);

  /** In the archive's zone. */
  function today() {
    const parts = new Intl.DateTimeFormat("en", { timeZone: document.documentElement.dataset.zone || "UTC" }).formatToParts();
    const part = (type) => Number(parts.find((one) => one.type === type).value);
    return Date.UTC(part("year"), part("month") - 1, part("day"));
  }

  /** The day, as 2026-10-01, that `--since` takes the text for. Empty for any other text. */
  function named(text) {
    const span = /^(\d{1,4})([dw])$/.exec(text.replace(/^today$/i, "0d").replace(/^yesterday$/i, "1d"));
    if (span) return iso(today() - span[1] * (span[2] === "w" ? 7 : 1) * DAY);
    return /^(\d{4})-?(\d\d)-?(\d\d)$/.exec(text)?.slice(1).join("-") ?? "";
  }

  /** Without signs, case, leading zeros and the ending of "2nd". */
  function words(text) {
    const parts = text.normalize("NFKD").toLowerCase().replace(/\p{M}|(?<=\d)(st|nd|rd|th)\b/gu, "").match(/\p{L}+|\p{N}+/gu);
    return ` ${(parts ?? []).map((part) => part.replace(/^0+(?=\d)/, "")).join(" ")} `;
  }

  const formats = [
    ...["short", "medium", "long"].map((dateStyle) => [undefined, { dateStyle }]),
    [undefined, {}],
    ...["en-US", "en-GB"].flatMap((locale) => ["medium", "long"].map((dateStyle) => [locale, { dateStyle }])),
  ].map(([locale, options]) => new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" }));
  const spellings = new Map();

  function spellingsOf(day) {
    if (!spellings.has(day)) spellings.set(day, [day, ...formats.map((format) => format.format(new Date(day)))].map(words));
    return spellings.get(day);
  }

  /** A test of whether a listing's row has work on the day, in the month or in the span that the text names. */
  function matcher(text) {
    const [day, wanted] = [named(text), words(text)];
    if (day) return (row) => row.days.some((one) => (/^\d+[dw]$/.test(text) ? one >= day : one === day));
    if (!/\d/.test(wanted) || wanted.trim().split(" ").length < 2) return () => false;
    const spelled = (row) => [words(convexport.timeText(row.time, false)), ...row.days.flatMap(spellingsOf)];
    return (row) => spelled(row).some((one) => one.includes(wanted));
  }

  return { matcher, named };
})();
