"""Conversations written as sessions that an agent can continue."""
