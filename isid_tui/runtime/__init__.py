"""Worker processes, memory limits, progress reporting and atomic writes."""
