// Which documents and fields a search looks at, as in exporter/search/filters.py. The filters are the form's fields.
"use strict";

convexport.filters = (() => {
  const { FIELDS } = convexport.index;
  const ROLES = { user: ["user", "note"], assistant: ["assistant", "plan", "thinking"], tool: ["tool"], event: ["event"] };

  const fields = ({ role }) => (Object.hasOwn(ROLES, role) ? ROLES[role] : FIELDS).map((name) => FIELDS.indexOf(name));

  async function documents(given, all) {
    const { project, source, since, until } = given;
    const kept = await convexport.facts.kept(given, "");
    return all.filter(
      (one) =>
        (!project || one.project === project) &&
        (!source || one.source === source) &&
        (!since || one.lastDay >= since) &&
        (!until || (one.firstDay && one.firstDay <= until)) &&
        (!kept || kept.has(one.id)),
    );
  }

  return { documents, fields };
})();
