"""What the search, fetch, extract and verify commands do: call `Vera`, and print."""
