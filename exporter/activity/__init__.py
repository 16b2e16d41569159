"""What a conversation's messages mean: what each call did. Pure functions of the model, which is all they import."""
