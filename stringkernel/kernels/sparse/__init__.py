"""The sparse route: subsequences with bounded gaps, listed one by one."""
