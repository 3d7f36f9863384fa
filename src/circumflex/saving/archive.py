"""The container: a zip file with a JSON manifest, numbered parts, and a checksum of the whole."""

import hashlib
import io
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from circumflex import __version__
from circumflex.common import limits
from circumflex.common.atomic import replacing
from circumflex.common.errors import InputError
from circumflex.saving.upgrades import FORMAT_VERSION

FORMAT = "circumflex fit"
_MANIFEST = "manifest.json"
_DIGEST_LENGTH = 64
_MOST_COMPRESSED_BYTES = 20_000_000  # larger parts are mostly network weights, which do not compress


def write_archive(path: Path, content: dict[str, Any], parts: Sequence[bytes]) -> None:
    manifest = json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, "circumflex": __version__} | content)
    members = {_MANIFEST: manifest.encode(), **{f"parts/{number}": part for number, part in enumerate(parts)}}
    refuse_size(sum(map(len, members.values())), len(manifest))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            method = zipfile.ZIP_DEFLATED if len(data) < _MOST_COMPRESSED_BYTES else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), data, method)
        archive.comment = bytes(_DIGEST_LENGTH)  # room for the checksum, which ends the file
    body = buffer.getbuffer()[:-_DIGEST_LENGTH]
    with replacing(path) as file:
        file.write(body)
        file.write(hashlib.sha256(body).hexdigest().encode())


def read_archive(path: Path) -> tuple[dict[str, Any], list[bytes]]:
    """Raises `InputError` with a clause that says what is wrong with the file."""
    refuse_size(path.stat().st_size)
    whole = path.read_bytes()
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        refuse_size(unpacked_size(archive), archive.getinfo(_MANIFEST).file_size)
        manifest = json.loads(_member(archive, _MANIFEST))
        if manifest["format"] != FORMAT:
            raise InputError("it is not a saved fit")
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"it has format {manifest['format_version']}, which is newer than this release's format "
                f"{FORMAT_VERSION}. Upgrade circumflex"
            )
        if hashlib.sha256(memoryview(whole)[:-_DIGEST_LENGTH]).hexdigest().encode() != whole[-_DIGEST_LENGTH:]:
            raise InputError("it was altered or damaged after it was saved. Restore a copy, or train again")
        return manifest, [_member(archive, f"parts/{number}") for number in range(len(archive.infolist()) - 1)]


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def refuse_size(unpacked: int, manifest: int = 0) -> None:
    if unpacked > limits.UNPACKED_BYTES or manifest > limits.MANIFEST_BYTES:
        raise InputError(
            f"it is past the limits of {limits.UNPACKED_BYTES:,} bytes unpacked and {limits.MANIFEST_BYTES:,} bytes "
            "of manifest. Train on fewer rows, or without save_predictions"
        )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # Reading only the declared size keeps a member that lies about it from filling the memory.
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)
