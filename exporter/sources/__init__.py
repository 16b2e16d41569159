"""One module or package per agent, each with a `SOURCE`. What they share is in `common`."""
