import gzip
import io
import random
import subprocess
import zlib

import pytest
from django.core.files.base import ContentFile

from infra.file_store import StoreError, blocks, file_store
from tests.support.services import program

BLOCK = 16


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", BLOCK)


def text(size):
    return bytes(random.Random(size).choices(b"abc\n", k=size))


def packed(plain):
    target = io.BytesIO()
    return blocks.pack(io.BytesIO(plain), target), target.getvalue()


def reader(described, data):
    name = file_store().save("blocks.gz", ContentFile(data))

    def read(start, stop):
        return b"".join(blocks.unpacked_bytes(name, described.block_size, described.index, start, stop))

    return read


@pytest.mark.parametrize("size", [0, 1, BLOCK, BLOCK + 1, 100 * BLOCK])
def test_it_is_one_ordinary_gzip_member(size):
    plain = text(size)
    _, data = packed(plain)
    assert gzip.decompress(data) == plain
    assert subprocess.run([program("gunzip")], input=data, capture_output=True, check=True).stdout == plain
    first_member = zlib.decompressobj(wbits=31)
    assert first_member.decompress(data) == plain
    assert first_member.eof and not first_member.unused_data


@pytest.mark.parametrize("size", [0, 2 * BLOCK, 3 * BLOCK + 5])
def test_every_range_gives_its_plain_bytes(size):
    plain = text(size)
    read = reader(*packed(plain))
    for start in range(size + 1):
        for stop in range(start, size + 1):
            assert read(start, stop) == plain[start:stop]


def test_each_block_is_written_before_the_next_is_read():
    plain, read_at_each_write = io.BytesIO(text(200 * BLOCK)), []

    class Target(io.BytesIO):
        def write(self, data):
            read_at_each_write.append(plain.tell() // BLOCK)
            return super().write(data)

    blocks.pack(plain, Target())
    assert max(read - written for written, read in enumerate(read_at_each_write)) == 0


def test_damage_never_passes_for_the_file():
    plain = text(3 * BLOCK)
    described, data = packed(plain)
    refusals = 0
    for place in range(len(data)):
        changed = data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :]
        for damaged in (changed, data[:place] + b"\0"):
            try:
                assert reader(described, damaged)(0, len(plain)) == plain  # a byte outside the blocks' data
            except StoreError:
                refusals += 1
    assert refusals > len(data)
