"""Files, threads, signals and memory."""
