"""The file: an uncompressed ZIP archive of one JSON document and some ``.npy`` arrays."""

import io
import json
import os
import shutil
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

DOCUMENT = "softroot.json"
ARRAY_KINDS = "biufmMSU"

_PIECE_BYTES = 2**21
# A member's header ends with the lengths of the two fields that lie between it and the content.
_LOCAL_HEADER = struct.Struct("<26xHH")


def write(path: str | os.PathLike[str], document: Any, arrays: list[NDArray[Any]]) -> None:
    """Replace the file at ``path`` whole, or not at all."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {os.fspath(path)!r}: its folder does not exist.")
    if target.exists() and not target.is_file():
        raise OSError(f"Cannot save to {os.fspath(path)!r}: it is a folder or a device.")
    # A killed save cannot remove its draft, so the next one does. The target's own name might be
    # too long to be part of the draft's.
    prefix = f".softroot-{zlib.crc32(os.fsencode(target.name)):08x}-"
    for stale in target.parent.glob(f"{prefix}*.tmp"):
        with suppress(OSError):
            stale.unlink()
    # That may have been the draft of a save that is still running, which then starts again.
    while not _replace(target, target.with_name(f"{prefix}{uuid4().hex}.tmp"), document, arrays):
        pass


def _replace(target: Path, draft: Path, document: Any, arrays: list[NDArray[Any]]) -> bool:
    """Write the draft and rename it. Return False if it was removed in the meantime."""
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            _write_archive(file, document, arrays)
        with suppress(FileNotFoundError):
            draft.replace(target)
            return True
        return False
    finally:
        draft.unlink(missing_ok=True)


def _write_archive(file: IO[bytes], document: Any, arrays: list[NDArray[Any]]) -> None:
    """Write through to the disk. A second thread flushes what is written while more follows."""
    flushing = None
    with ThreadPoolExecutor(1) as helper, zipfile.ZipFile(file, "w") as archive:
        # A ZipInfo has a fixed date, so that one model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document, allow_nan=False))
        for number, array in enumerate(arrays):
            name, large = zipfile.ZipInfo(f"{number}.npy"), array.nbytes > 2**30
            with archive.open(name, "w", force_zip64=large) as member:
                header = npy.header_data_from_array_1_0(array)
                npy.write_array_header_1_0(member, header)
                cells = array.ravel("F" if header["fortran_order"] else "C")
                for piece in _pieces(cells.view(np.uint8)):
                    member.write(piece)
                    if len(piece) == _PIECE_BYTES and (not flushing or _succeeded(flushing)):
                        flushing = helper.submit(os.fsync, file.fileno())
    if flushing:
        flushing.result()
    file.flush()
    os.fsync(file.fileno())


def _succeeded(job: Future[None]) -> bool:
    """Tell whether the job is over, and raise its error: the system reports each only once."""
    return job.done() and job.result() is None


def read(file: io.BufferedReader) -> tuple[Any, Callable[[int], NDArray[Any]]]:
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
        # Straight from the file to the array: zipfile's own reader would copy everything twice.
        file.seek(member.header_offset)
        start = file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
        content = np.empty(member.file_size, np.uint8)
        if _fill(content, file) != member.CRC:
            raise ValueError(f"array {number} does not match its checksum")
        file.seek(start)
        npy.read_magic(file)
        shape, is_fortran, dtype = npy.read_array_header_1_0(file)
        cells = content[file.tell() - start :]
        plain = dtype.kind in ARRAY_KINDS and dtype.itemsize > 0
        fits = prod(shape) * dtype.itemsize == len(cells) and max(shape, default=0) <= length
        if not plain or not fits:
            raise ValueError(f"array {number} does not match its header")
        return np.ndarray(shape, dtype, cells, order="F" if is_fortran else "C")

    return json.loads(archive.read(members[DOCUMENT])), read_array


def _fill(content: NDArray[np.uint8], file: io.BufferedReader) -> int:
    """Read the bytes and return their checksum, which a second thread takes as they arrive."""
    checksum = 0

    def add(piece: memoryview) -> None:
        nonlocal checksum
        checksum = zlib.crc32(piece, checksum)

    with ThreadPoolExecutor(1) as helper:
        for piece in _pieces(content):
            if file.readinto(piece) != len(piece):
                raise ValueError("it ends within an array")
            if len(content) > _PIECE_BYTES:
                helper.submit(add, piece)
            else:
                add(piece)
    return checksum


def _pieces(content: NDArray[np.uint8]) -> Iterator[memoryview]:
    return (content[i : i + _PIECE_BYTES].data for i in range(0, len(content), _PIECE_BYTES))
