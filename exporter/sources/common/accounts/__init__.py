"""What the account exports of chat services share: one large JSON array, in a zip or a folder."""
