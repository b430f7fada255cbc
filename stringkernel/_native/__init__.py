"""Extension modules compiled from src_pyx/, and their stubs."""
