"""The commands that do more than build or read: forget, restore, serve, setup, status, sync, verify and watch."""
