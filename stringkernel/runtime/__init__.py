"""What every layer needs from the machine: builds, threads, memory and progress."""
