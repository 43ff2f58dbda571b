"""Threads, cancellation, child programs and standard streams."""
