"""Where the commands write, and in which formats."""
