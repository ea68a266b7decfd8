"""rules.yaml: reading it into settings, editing it, and filling it from other programs' files."""
