"""The places that things are delivered to."""
