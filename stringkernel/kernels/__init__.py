"""Kernel objects and the routes that compute them. Nothing here sees a label."""
