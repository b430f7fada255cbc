"""Model files: the archive, the values in it, the schema of each class, and old formats."""
