"""Which conversation wrote some lines or a commit, and what was said then."""
