"""A conversation as plain text or Markdown: its talk, a brief, and the report of some days."""
