"""The Markdown format: pleasant to read, and read back without loss. `docs/archive-format.md` describes it."""
