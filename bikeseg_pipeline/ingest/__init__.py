"""From files to raw rows.

`loader` leads. `files` finds what is new, `unpack` opens archives, and `formats` reads each file as a sheet
of text under the layout that `layouts` recognises. `conventions` settles its formats and units, `reader` and
`rows` type it, `raw_writer` stores it, and `ledger` records it. `corrections`, `other_cities`, `rereading`
and `removal` decide which rows count. `inspection` reads a file without storing it, and `inference` works out
a layout from its values.
"""

RANK = 1
