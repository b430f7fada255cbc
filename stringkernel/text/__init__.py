"""Checking, cleaning and tokenising texts, and packing them into integer symbols."""
