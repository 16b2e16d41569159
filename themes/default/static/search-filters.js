// Which documents and fields a search looks at, as in exporter/search/filters.py. The filters are the form's fields.
"use strict";

convexport.filters = (() => {
  const { FIELDS } = convexport.index;
  const ROLES = { user: ["user"], assistant: ["assistant", "plan", "thinking"], tool: ["tool"], event: ["event"] };

  const fields = ({ role }) => (Object.hasOwn(ROLES, role) ? ROLES[role] : FIELDS).map((name) => FIELDS.indexOf(name));

  const documents = ({ project, source, since, until }, all) =>
    all.filter(
      (one) =>
        (!project || one.project === project) &&
        (!source || one.source === source) &&
        (!since || one.updated.slice(0, 10) >= since) &&
        (!until || (one.started && one.started.slice(0, 10) <= until)),
    );

  return { documents, fields };
})();
