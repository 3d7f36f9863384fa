"""What a model leans on, and what holds it back."""
