"""Telegram, webhooks and PostgreSQL. protocol.py says what each must be able to do."""
