"""The file that a fit is saved in. docs/saving.md describes the format."""
