"""IMAP and Maildir. protocol.py says what each must be able to do."""
