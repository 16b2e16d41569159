"""Which repository a conversation belongs to: its own name, the joins, and the rules of the user."""
