"""Answers for a task from past conversations, and the MCP server that gives them to agents."""
