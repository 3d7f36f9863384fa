"""What every method builds on, and the registry that finds one by name."""
