"""A reader for each file format, which yields records: a row's number, text and label."""
