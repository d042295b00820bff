"""The encoding of a text file: Unicode, or else a code page of the network's country."""

import chardet

from bikeseg_pipeline.ingest.sheet import BLOCK_BYTES
from bikeseg_pipeline.ingest.unpack import Member
from bikeseg_pipeline.ingest.zones import main_city
from bikeseg_pipeline.settings.network import Network

# A few station names are too little to choose among all code pages. Other countries use the Western one.
WESTERN = "cp1252"
CODE_PAGES = {
    "cp1250": "AL BA CZ HR HU ME PL RO RS SI SK",
    "iso8859-2": "CZ HR HU PL RO SI SK",
    "cp1251": "BA BG BY KG KZ ME MK MN RS RU UA",
    "cp1253": "CY GR",
    "cp1254": "AZ CY TR",
    "cp1255": "IL",
    "cp1256": "AE BH DZ EG IQ IR JO KW LB MA OM QA SA TN",
    "cp1257": "EE LT LV",
    "cp1258": "VN",
    "cp874": "TH",
    "cp932": "JP",
    "euc-jp": "JP",
    "cp949": "KR",
    "cp950": "HK MO TW",
    "gb18030": "CN HK SG",
}


def telling_sample(member: Member) -> bytes:
    """The whole lines of the first block that is more than plain ASCII."""
    for skip in range(0, member.size, BLOCK_BYTES):
        block = member.read(BLOCK_BYTES, skip)
        if not block.isascii() or b"\0" in block[:4]:
            first = block.find(b"\n") + 1 if skip else 0
            return block[first : block.rfind(b"\n") if skip + len(block) < member.size else None]
    return b""


def unicode_encoding(sample: bytes) -> str | None:
    """Only `utf-8` is to be decoded strictly."""
    if b"\0" in sample[:4] or sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        return chardet.detect(sample)["encoding"] or "utf-8"
    valid = sample.decode(errors="ignore")
    strays = len(sample) - len(valid.encode())
    if not strays:
        return "utf-8"
    # A few stray bytes must not garble every other accent.
    return "utf-8-sig" if len(valid) - len(valid.encode("ascii", "ignore")) > strays else None


def likeliest_code_page(sample: bytes, network: Network) -> str:
    city = main_city(network.timezone)
    country = (network.country or (city.country if city else "")).upper()
    local = [page for page, countries in CODE_PAGES.items() if country in countries]
    candidates = local if country and local else [WESTERN, *local]
    lines = b"\n".join(dict.fromkeys(line for line in sample.splitlines() if not line.isascii()))
    found = chardet.detect(
        lines,
        include_encodings=candidates,
        no_match_encoding=candidates[0],
        empty_input_encoding=candidates[0],
        prefer_superset=True,
    )
    return found["encoding"] or candidates[0]
