"""Gives the archive back to agents. Everything here reads the Markdown alone, so it sees only redacted text."""
