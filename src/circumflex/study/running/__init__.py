"""Runs a study's fits on cores or a cluster, and keeps each as a checkpoint."""
