"""Full-text search: one index format, read by the browser and the command line alike. `finder.search` is the door."""
