"""The mailbox on an IMAP server: the connection, the login, the meaning of replies, and the commands."""
