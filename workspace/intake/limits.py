"""Sizes past which a file is refused. Each is well above real use."""

MB = 2**20

FILE_BYTES = 8192 * MB
"""A file, or everything unpacked from one archive."""
EXPANSION = 1000
"""How many times larger than its archive the contents may be, once past EXPANSION_FLOOR."""
EXPANSION_FLOOR = 64 * MB
ARCHIVE_MEMBERS = 200
WORKBOOK_BYTES = 2048 * MB
WORKBOOK_CELLS = 50_000_000
SHEET_TABLES = 100
TOTAL_ROWS = 50_000
"""Totals and headings among the rows of one table."""
WEB_PAGE_BYTES = 256 * MB
JSON_DOCUMENT_BYTES = 256 * MB
JSON_DEPTH = 32
COLUMNS = 5000
FIELD_BYTES = 1 * MB
LINE_BYTES = 16 * MB
