"""The commands that do more than build or read: forget, restore, serve, sync, verify and watch."""
