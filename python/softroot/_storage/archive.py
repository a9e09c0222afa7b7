"""The file: an uncompressed ZIP archive of one JSON document and some ``.npy`` arrays."""

import json
import os
import shutil
import zipfile
from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from numpy.lib import format as npy
from numpy.typing import NDArray

DOCUMENT = "softroot.json"
ARRAY_KINDS = "biufmMSU"


def write(path: str | os.PathLike[str], document: Any, arrays: list[NDArray[Any]]) -> None:
    """Replace the file at ``path`` whole, or not at all."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {os.fspath(path)!r}: its folder does not exist.")
    if target.exists() and not target.is_file():
        raise OSError(f"Cannot save to {os.fspath(path)!r}: it is a folder or a device.")
    draft = target.with_name(f".softroot-{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            with zipfile.ZipFile(file, "w") as archive:
                # A ZipInfo has a fixed date, so that one model always gives the same bytes.
                archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document, allow_nan=False))
                for number, array in enumerate(arrays):
                    name, large = zipfile.ZipInfo(f"{number}.npy"), array.nbytes > 2**30
                    with archive.open(name, "w", force_zip64=large) as member:
                        npy.write_array(member, array, (1, 0), allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read(file: IO[bytes]) -> tuple[Any, Callable[[int], NDArray[Any]]]:
    """Return the document, and a function that reads each array once.

    Nothing is decompressed and no size is taken on trust, so time and memory are bounded by the
    file's length. Every member has a checksum.
    """
    length = file.seek(0, os.SEEK_END)
    archive = zipfile.ZipFile(file)
    members = {member.filename: member for member in archive.infolist()}
    if any(member.compress_type != zipfile.ZIP_STORED for member in members.values()):
        raise ValueError("it has compressed parts")
    if sum(max(m.file_size, m.compress_size) for m in members.values()) > length:
        raise ValueError("its parts claim more bytes than it has")

    def read_array(number: int) -> NDArray[Any]:
        member = members.pop(f"{number}.npy")
        with archive.open(member) as stream:
            npy.read_magic(stream)
            shape, _, dtype = npy.read_array_header_1_0(stream)
            size = member.file_size - stream.tell()
            plain = dtype.kind in ARRAY_KINDS and dtype.itemsize > 0
            if not plain or prod(shape) * dtype.itemsize != size or max(shape, default=0) > length:
                raise ValueError(f"array {number} does not match its header")
        with archive.open(member) as stream:
            return npy.read_array(stream, allow_pickle=False)

    return json.loads(archive.read(members[DOCUMENT])), read_array
