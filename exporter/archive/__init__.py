"""The archive on disk: Markdown, raw copies, manifest and catalog."""
