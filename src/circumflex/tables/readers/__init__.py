"""One reader for each kind of file that `read_table` takes, and the steps they share."""
