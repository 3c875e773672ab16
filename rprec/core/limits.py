"""The most that rprec reads. Each is far above real use, and listed in docs/reliability.md."""

# Bytes after decompression, for a file that is parsed whole: JSON, a pickle, annotations.
WHOLE_FILE_BYTES = 2 << 30
# Bytes after decompression, for arrays and for rankings that are read line by line.
STREAMED_FILE_BYTES = 64 << 30
# Real files shrink up to about 50 times, so a file that grows more than this is a bomb.
EXPANSION_RATIO = 300
EXPANSION_FLOOR_BYTES = 64 << 20
LINE_CHARACTERS = 16 << 20
TEXT_CHARACTERS = 100_000
# Entries in all the lists of a pickle, where one list can be referred to any number of times.
PICKLED_ENTRIES = 500_000_000
CONFIG_BYTES = 16 << 20
CONFIG_NESTING = 20
CONFIG_ALIASES = 40
NAME_CHARACTERS = 500
RANK = 2_000_000_000
