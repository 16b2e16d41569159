"""Brings what the sources hold into the archive: finds the items, skips the unchanged, and has workers do the rest."""
