"""`python -m circumflex`."""

from circumflex.cli import app

if __name__ == "__main__":
    app(prog_name="circumflex")
