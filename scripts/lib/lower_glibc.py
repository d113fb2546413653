"""lower_glibc.py FROM TO: copies an x86-64 library that was built against glibc 2.38, so that Debian 12 can load it.

Since 2.38 a call of strtol or sscanf is compiled as one of __isoc23_strtol or __isoc23_sscanf, which differ only in
accepting the prefix "0b". The copy imports the older functions. Its code is untouched.
"""

import struct
import sys
from pathlib import Path

PREFIX = b"__isoc23_"
NEW, OLD = b"GLIBC_2.38", b"GLIBC_2.2.5"
DYNAMIC_SYMBOLS, NEEDED_VERSIONS = 11, 0x6FFFFFFE
SYMBOL_BYTES, VERSION_BYTES = 24, 16


class Library:
    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        table, size, count = self.read("Q10xHH", 40)
        # The type, offset, size and linked section of each.
        self.sections = [self.read("4xI16xQQI", table + size * at) for at in range(count)]

    def read(self, layout: str, offset: int) -> tuple[int, ...]:
        return struct.unpack_from("<" + layout, self.data, offset)

    def entries(self, kind: int, size: int, name_field: int) -> list[tuple[int, bytes]]:
        """The offset and name of each entry of a section."""
        [(start, length, strings)] = [section[1:] for section in self.sections if section[0] == kind]
        entries = []
        for offset in range(start, start + length, size):
            name = self.sections[strings][1] + self.read("I", offset + name_field)[0]
            entries.append((offset, bytes(self.data[name : self.data.index(0, name)])))
        return entries

    def import_older_functions(self) -> None:
        for offset, name in self.entries(DYNAMIC_SYMBOLS, SYMBOL_BYTES, 0):
            if name.startswith(PREFIX):
                struct.pack_into("<I", self.data, offset, self.read("I", offset)[0] + len(PREFIX))

    def ask_for_older_version(self) -> None:
        versions = self.entries(NEEDED_VERSIONS, VERSION_BYTES, 8)
        old = next(offset for offset, name in versions if name == OLD)
        for new in [offset for offset, name in versions if name == NEW]:
            for field in (0, 8):  # the name's hash, and the name
                struct.pack_into("<I", self.data, new + field, *self.read("I", old + field))


if __name__ == "__main__":
    library = Library(Path(sys.argv[1]))
    library.import_older_functions()
    library.ask_for_older_version()
    Path(sys.argv[2]).write_bytes(library.data)
