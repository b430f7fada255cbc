"""What users of LS-GKM rely on: its model files, deltaSVM, and the importance of each base."""
