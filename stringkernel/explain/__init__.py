"""A score attributed to the characters of a text."""
