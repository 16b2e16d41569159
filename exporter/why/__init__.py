"""Which conversation wrote a line or changed a file, and what was said then."""
