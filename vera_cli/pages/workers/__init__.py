"""The child processes that read documents."""
