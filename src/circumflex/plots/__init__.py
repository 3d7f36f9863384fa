"""Figures. Each function takes plain tables and returns a matplotlib Figure."""
