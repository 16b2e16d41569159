"""The `tasks` store of Cline and of its fork Roo Code."""
