"""A file as bytes or text: decompressed, decoded, kept within the limits, and identified by its content."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np

from rprec.core import limits
from rprec.errors import InputError, format_mapping_option, format_option
from rprec.readers.options import ReadOptions
from rprec.utils.progress import track_progress

HEAD_SIZE = 1 << 16
CHUNK_SIZE = 1 << 22
_BINARY_SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "zip": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "safetensors": rb"[\x00-\xff]{4}\x00{4}\{",
    "pickle": rb"\x80[\x02-\x05]|\([dl]p[0-9]|[}\]]q[\x00\x01]|cnumpy\._?core\.|ccollections\n",
}
_OTHER_COMPRESSION = rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd"
_WRAPPED_TEXT = re.compile(r"\s*(```|//.*\n\s*[\[{])")


class Source:
    """Where data comes from: a file, or with `is_file=False` a Python value that messages call `label`."""

    def __init__(self, label: str | Path, options: ReadOptions | None = None, is_file: bool = True) -> None:
        self.label = str(label)
        self.path = Path(label).expanduser()
        self.options = options or ReadOptions()
        self.is_file = is_file
        self.encoding = self.options.get_encoding(self.path) if is_file else None
        # The column that each role was read from, for the description of the result.
        self.resolved_columns: dict[str, str] = {}

    def make_error(self, cause: str, location: str = "") -> InputError:
        return InputError(f"{self.label}, {location}: {cause}" if location else f"{self.label}: {cause}")

    def make_encoding_error(self, cause: UnicodeError | str) -> InputError:
        if isinstance(cause, UnicodeDecodeError):
            cause = f"{cause.reason} near {bytes(cause.object[max(0, cause.start - 20) : cause.end + 10])!r}"
        examples = (format_mapping_option("encoding", "encoding", self.label, name) for name in ("cp1252", "utf-16"))
        return self.make_error(
            f"it is not {self.encoding or 'UTF-8'} text ({cause}). "
            f"Save it as UTF-8, or name its encoding, as in {' or '.join(examples)}."
        )

    @property
    def origin(self) -> str:
        """The absolute path, which tells files of the same name apart."""
        return str(self.path.resolve()) if self.is_file else self.label

    @cached_property
    def format(self) -> str:
        """`directory`, `json`, `text`, or a key of _BINARY_SIGNATURES."""
        if self.path.is_dir():
            return "directory"
        with self.open_binary(limits.STREAMED_FILE_BYTES) as stream:
            start = stream.read(16)
        for name, signature in _BINARY_SIGNATURES.items():
            if re.match(signature, start):
                return name
        if re.match(_OTHER_COMPRESSION, start):
            raise self.make_error("it is compressed with bzip2, xz or zstd. Decompress it, or use gzip.")
        if not self.head.strip():
            raise self.make_error("the file is empty. Write it again.")
        if _WRAPPED_TEXT.match(self.head):
            raise self.make_error("it starts with a code fence or a JSON comment. Remove that.", "line 1")
        return "json" if self.head.lstrip()[0] in "{[" else "text"

    @cached_property
    def head(self) -> str:
        """The first HEAD_SIZE characters."""
        with self.open_text(limits.STREAMED_FILE_BYTES) as stream:
            head = stream.read(HEAD_SIZE)
        if "\0" in head:
            raise self.make_encoding_error("it has zero bytes")
        return head

    @cached_property
    def head_lines(self) -> list[str]:
        lines = self.head.split("\n")
        return lines[:-1] if len(self.head) == HEAD_SIZE else lines

    def read_utf8(self) -> memoryview:
        """The whole text, for a parser that takes bytes and validates them itself."""
        if not self._is_utf8:
            with self.open_text() as stream:
                return memoryview(stream.read().encode(errors="replace"))
        file = self.open_seekable(limits.WHOLE_FILE_BYTES)
        data = np.memmap(file, mode="r").data if isinstance(file, Path) else file.getbuffer()
        return data[len(codecs.BOM_UTF8) :] if bytes(data[:3]) == codecs.BOM_UTF8 else data

    def iter_lines(self) -> Iterator[str]:
        for chunk in self.iter_chunks(limits.WHOLE_FILE_BYTES):
            yield from chunk.decode().removesuffix("\n").split("\n")

    def iter_chunks(self, limit: int, is_verbatim: bool = False) -> Iterator[bytes]:
        """Whole lines as valid UTF-8 with LF line ends. The first chunk is small, so that sampling is cheap.

        With `is_verbatim`, a file whose first line ends in LF keeps its carriage returns.
        """
        with (
            self._open(limit) as (binary, file),
            self._decode(binary) as text,
            track_progress(f"Reading {self.path.name}", self.get_size()) as advance,
        ):
            # Plain UTF-8 skips the text layer, which would decode every byte only for it to be encoded again.
            start = io.BufferedReader.peek(binary)  # type: ignore[arg-type]
            is_plain = self._is_utf8 and b"\n" in start and not start.startswith(codecs.BOM_UTF8)
            keeps_returns = is_verbatim and b"\r" not in start.partition(b"\n")[0]
            stream: IO[Any] = binary if is_plain else text
            position, size = 0, min(HEAD_SIZE, CHUNK_SIZE)
            while block := stream.read(size):
                rest = stream.readline(limits.LINE_CHARACTERS)
                if len(rest) == limits.LINE_CHARACTERS:
                    raise self.make_error(
                        f"a line is over the limit of {len(rest):,} characters. Write one row a line."
                    )
                chunk = block + rest if is_plain else (block + rest).encode(errors="replace")
                if not chunk.isascii():
                    chunk.decode()  # Raises unless the bytes are UTF-8.
                has_returns = not keeps_returns and b"\r" in chunk
                yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if has_returns else chunk
                advance(file.tell() - position)
                position, size = file.tell(), CHUNK_SIZE

    def open_seekable(self, limit: int = limits.STREAMED_FILE_BYTES) -> Path | io.BytesIO:
        """What a library's loader can open: the path, or the decompressed content."""
        with self._open(limit) as (stream, file):
            return self.path if stream is file else io.BytesIO(stream.read())

    @contextmanager
    def open_binary(self, limit: int = limits.WHOLE_FILE_BYTES) -> Iterator[IO[bytes]]:
        with self._open(limit) as (stream, _):
            yield stream

    @contextmanager
    def open_text(self, limit: int = limits.WHOLE_FILE_BYTES) -> Iterator[IO[str]]:
        with self._open(limit) as (stream, _), self._decode(stream) as text:
            yield text

    def check_size(self, compressed_size: int, size: int, limit: int) -> None:
        if size > limit:
            raise self.make_error(f"it is over the limit of {limit >> 20:,} MiB for this format. Split it.")
        if size > max(limits.EXPANSION_FLOOR_BYTES, limits.EXPANSION_RATIO * compressed_size):
            raise self.make_error(
                f"it decompresses to over the limit of {limits.EXPANSION_RATIO} times its size. "
                "If it is real data, give it uncompressed."
            )

    def get_size(self) -> int:
        return self.path.stat().st_size

    @property
    def _is_utf8(self) -> bool:
        return re.sub("[-_]", "", self.encoding or "utf8").lower() in ("utf8", "utf8sig")

    @contextmanager
    def _open(self, limit: int) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The decompressed stream, and the file under it."""
        try:
            if self.path.exists() and not self.path.is_file():
                raise self.make_error("it is not a regular file. Save the data to a file, and give that.")
            self.check_size(self.get_size(), self.get_size(), limit)
            with self.path.open("rb") as file:
                is_gzip = file.peek(2).startswith(b"\x1f\x8b")
                yield (io.BufferedReader(_LimitedGzipStream(self, file, limit), 1 << 20) if is_gzip else file), file
        except (OSError, EOFError, zlib.error) as error:
            raise self.make_error(f"it cannot be read: {getattr(error, 'strerror', None) or error}.") from error
        except MemoryError as error:
            raise self.make_error("it does not fit in the memory that is free.") from error

    @contextmanager
    def _decode(self, stream: IO[bytes]) -> Iterator[IO[str]]:
        try:
            text = io.TextIOWrapper(stream, "utf-8-sig" if self._is_utf8 else self.encoding)
        except LookupError as error:
            option = format_option("encoding", self.encoding)
            raise InputError(f"{option} is not a known encoding. Try cp1252 or utf-16.") from error
        try:
            yield text
        except UnicodeError as error:
            raise self.make_encoding_error(error) from error


class _LimitedGzipStream(io.RawIOBase):
    """A gzip stream that stops as soon as it passes a limit."""

    def __init__(self, source: Source, file: IO[bytes], limit: int) -> None:
        self._source, self._file, self._limit = source, file, limit
        self._stream = gzip.GzipFile(fileobj=file)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        self._source.check_size(self._file.tell(), self._stream.tell(), self._limit)
        return size
