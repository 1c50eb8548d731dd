"""From files to the canonical tables."""
