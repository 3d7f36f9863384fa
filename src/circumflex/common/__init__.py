"""Small parts that all the rest share."""
