"""The commands that do more than build or read: forget, serve, sync and watch."""
