"""Protobuf's wire format. Antigravity publishes no schema, so fields go by their numbers."""

from collections import defaultdict


class Fields:
    """One message. A field that is missing, or of another type, is empty. Raises ValueError if it is damaged."""

    def __init__(self, data: bytes = b"") -> None:
        self._numbers: dict[int, int] = {}
        self._bytes: dict[int, list[bytes]] = defaultdict(list)
        at = 0
        while at < len(data):
            tag, at = _varint(data, at)
            field, wire_type = divmod(tag, 8)
            if wire_type == 0:
                self._numbers[field], at = _varint(data, at)
            elif wire_type == 2:
                size, at = _varint(data, at)
                self._bytes[field].append(data[at : at + size])
                at += size
            elif wire_type in (1, 5):
                at += 8 if wire_type == 1 else 4
            else:
                raise ValueError("not protobuf")
        if at > len(data):
            raise ValueError("the protobuf is cut short")

    def number(self, field: int) -> int:
        return self._numbers.get(field, 0)

    def data(self, field: int) -> bytes:
        return self._bytes[field][-1] if self._bytes[field] else b""

    def text(self, field: int) -> str:
        return self.data(field).decode(errors="replace")

    def message(self, field: int) -> "Fields":
        return Fields(self.data(field))

    def messages(self, field: int) -> list["Fields"]:
        return [Fields(data) for data in self._bytes[field]]


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, start + place + 1
    raise ValueError("the protobuf is cut short")
