"""The R script for a fit."""
