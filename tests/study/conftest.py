import pytest


@pytest.fixture
def blank_figures(monkeypatch):
    """Drawing takes most of a small study's time, and test_report.py looks at it."""
    monkeypatch.setattr(
        "circumflex.study.report.parts.Picture.of",
        classmethod(lambda cls, name, text, *_, **__: cls(name, text, b"", b"")),
    )
