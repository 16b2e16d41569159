"""Conversations and memories as sessions of DeepSeek Harness."""
