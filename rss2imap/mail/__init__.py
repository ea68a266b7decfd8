"""From an article or a bulletin to the bytes of a mail, and back."""
