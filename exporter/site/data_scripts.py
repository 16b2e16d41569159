"""A page's data comes as a script that holds deflated bytes, because a page on file:// can load nothing else."""

import binascii
import zlib

import deflate


def pack(data: bytes) -> bytes:
    """With libdeflate. ISA-L is faster, but its bytes differ in about one process of a hundred."""
    return b'convexportData("%b")\n' % binascii.b2a_base64(deflate.zlib_compress(data, 1), newline=False)


def unpack(script: bytes) -> bytes:
    """Raises ValueError."""
    try:
        return zlib.decompress(binascii.a2b_base64(script.partition(b'"')[2].rpartition(b'"')[0]))
    except zlib.error as error:
        raise ValueError(error) from None
