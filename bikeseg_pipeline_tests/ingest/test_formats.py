"""One table, saved in every way that people save it, reads the same."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import unicodedata
import zipfile
import zlib

import inflate64
import openpyxl
import pandas as pd
import py7zr
import pyarrow as pa
import pytest

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest import delimited, encoding, unpack
from bikeseg_pipeline_tests.ingest.reading import read, utc

CLEAN = (
    "station_id,name,time,bikes,capacity,lat,lon\n"
    "001059,Praça São João,2024-07-01 10:00:00,3,10,38.5,-9.25\n"
    '5379.10,"Cais, Norte",2024-07-21 22:20:00,4,12,38.75,-9.5\n'
    "JC105,Étoile,2024-07-21 22:40:00,0,8,38.25,-9.75\n"
)
TABLE = pd.read_csv(io.StringIO(CLEAN), dtype={"station_id": str}, parse_dates=["time"])
TEXT = TABLE.astype({"time": str})


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def zipped_by(method, content):
    """A zip of content packed by Deflate64, under any method's number."""
    deflater, buffer = inflate64.Deflater(), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("a.csv", deflater.deflate(content) + deflater.flush())
        (entry,) = archive.infolist()
        entry.compress_type, entry.file_size, entry.CRC = method, len(content), zlib.crc32(content)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def seven_zipped(files):
    buffer = io.BytesIO()
    with py7zr.SevenZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(content, name)
    return buffer.getvalue()


def workbook(**options):
    buffer = io.BytesIO()
    TABLE.to_excel(buffer, index=False, **options)
    return buffer.getvalue()


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "latin-1": CLEAN.encode("latin-1"),
    "utf-16 with tabs": TEXT.to_csv(index=False, sep="\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16le"),
    "utf-8 with a stray byte": b"Export \xe9\n" + CLEAN.encode(),
    "single quotes": CLEAN.replace("JC105", "'JC105'").replace(
        "2024-07-21 22:40:00", "'2024-07-21 22:40:00'"
    ),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "unbreakable and zero-width spaces": CLEAN.replace("São João", "São\xa0João").replace("JC", "\u200bJC"),
    "negatives as accountants write them": CLEAN.replace("-9.25", "(9.25)").replace("-9.5", "9.5-"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons, decimal commas": TEXT.to_csv(index=False, sep=";", decimal=","),
    "bars": TEXT.to_csv(index=False, sep="|"),
    "all quoted": TEXT.to_csv(index=False, quoting=1),
    "spaces after commas": TEXT.to_csv(index=False, sep="|", quoting=1).replace("|", ", "),
    "title": f"Stations, July\nExported 2024-08-01\n\n{CLEAN}",
    "separator line": f"sep=,\n{CLEAN}",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,\n  \n"),
    "separator after each row": CLEAN.replace("\n", ",\n").replace("lon,", "lon"),
    "headers as words": CLEAN.replace("station_id,name,time", " Station ID ,NAME,Time"),
    "columns reversed": TEXT.iloc[:, ::-1].to_csv(index=False),
    "latin-1 with a ragged row": CLEAN.replace("-9.25\n", "-9.25,,\n").encode("latin-1"),
    "xlsx": workbook(),
    "xlsx below a margin": workbook(startrow=3, startcol=2),
    "parquet": TABLE.to_parquet(),
    "parquet with a zone": TABLE.assign(time=TABLE.time.dt.tz_localize("Europe/Lisbon")).to_parquet(),
    "parquet with dictionaries": TEXT.astype("category").to_parquet(),
    "json": TEXT.to_json(orient="records", indent=2),
    "json lines": TEXT.to_json(orient="records", lines=True),
    "json with a bom": TEXT.to_json(orient="records", force_ascii=False).encode("utf-8-sig"),
    "gz": gzip.compress(CLEAN.encode()),
    "bz2": bz2.compress(CLEAN.encode(), 5),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"a.csv": CLEAN}),
    "zip by Deflate64": zipped_by(9, CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "7z": seven_zipped({"a.csv": CLEAN}),
    "tar.gz of parquet": gzip.compress(tarred({"a.parquet": TABLE.to_parquet()})),
    "archives in archives": tarred({"a.zip": zipped({"b.7z": seven_zipped({"c.xlsx": workbook()})})}),
}


def test_the_clean_file(tmp_path):
    rows = read(tmp_path, CLEAN)
    assert list(rows.station_id) == ["001059", "5379.10", "JC105"]
    assert list(rows.name) == ["Praça São João", "Cais, Norte", "Étoile"]
    assert list(rows.time) == [utc("2024-07-01 09:00"), utc("2024-07-21 21:20"), utc("2024-07-21 21:40")]
    assert rows[["bikes", "capacity", "lat"]].to_numpy().tolist() == [
        [3, 10, 38.5],
        [4, 12, 38.75],
        [0, 8, 38.25],
    ]


@pytest.mark.parametrize("way", SAVED)
def test_saved_another_way(tmp_path, way):
    found = read(tmp_path, SAVED[way]).sort_values("time", ignore_index=True)
    pd.testing.assert_frame_equal(found, read(tmp_path, CLEAN))


def test_a_large_file_streams_and_its_late_accents_count(tmp_path, monkeypatch):
    for module in (delimited, encoding):
        monkeypatch.setattr(module, "BLOCK_BYTES", 4096)
    header, *rows = CLEAN.splitlines(keepends=True)
    found = read(tmp_path, (header + rows[1] * 1000 + rows[0]).encode("latin-1"))
    assert (len(found), found.name.iloc[-1]) == (1001, "Praça São João")


def test_a_stray_quote_near_the_end_of_a_large_file_loses_no_row_unseen(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4096)
    row = "7,2024-07-01 10:00,3,"
    with pytest.raises(FileRefused, match="quotation mark"):
        read(tmp_path, "station_id,time,bikes,note\n" + f"{row}\n" * 500 + f'{row}"odd\n' + f"{row}\n" * 5)


def test_a_footer_is_a_faulty_row_and_no_cut(tmp_path):
    assert read(tmp_path, f"{CLEAN}Exported by the depot").fault.isna().tolist() == [True, True, True, False]


def test_json_keeps_a_number_as_written(tmp_path):
    rows = read(tmp_path, '[{"station_id": 5379.10, "time": 1720000000, "bikes": 2}]')
    assert (rows.station_id[0], rows.time[0]) == ("5379.10", utc("2024-07-03 09:46:40"))


def test_typed_durations_and_long_ids_keep_their_meaning(tmp_path):
    trips = pd.DataFrame(
        {
            "from": [17278902806.0],
            "to": [9],
            "start": TABLE.time[:1],
            "duration (min)": [pd.Timedelta(hours=25)],
        }
    )
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in (trips.columns, *trips.to_numpy()):
        book.active.append(list(row))
    book.save(buffer)
    for content in (trips.to_parquet(), buffer.getvalue()):
        (trip,) = read(tmp_path, content).itertuples()
        assert (trip.start_station_id, trip.ended_at) == ("17278902806", utc("2024-07-02 10:00"))


def nested(layers):
    return CLEAN.encode() if not layers else zipped({"inner.zip": nested(layers - 1)})


REFUSED = {
    "404 Not Found": "server's error message",
    "<html><head><title>502 Bad Gateway</title></head></html>": "502 Bad Gateway",
    "": "empty",
    CLEAN[:-20]: "cut off",
    CLEAN.replace("Praça", '"Praça').replace('"Cais, Norte"', "Cais,Norte"): "quotation mark",
    CLEAN.replace("-9.25", '"-9.25').replace('"Cais, Norte"', "Cais"): "quotation mark",
    gzip.compress(CLEAN.encode())[:-12]: "cut off",
    zipped({"a.csv": CLEAN})[:-30]: "cut off",
    zipped_by(9, CLEAN.encode()).replace(
        zlib.crc32(CLEAN.encode()).to_bytes(4, "little"), b"1234"
    ): "damaged",
    zipped_by(98, CLEAN.encode()): "method that cannot be read",
    b"Rar!\x1a\x07\x00": "RAR archive",
    pa.compress(CLEAN.encode(), "zstd", asbytes=True)[:-9]: "cut off",
    TABLE.assign(bikes=[[1], [2], [3]]).to_parquet(): "column 'bikes' cannot be read",
    seven_zipped({"a.csv": CLEAN})[:-30]: "cut off",
    tarred({"a.csv": CLEAN.encode() * 9})[:1000]: "cut off",
    TABLE.to_parquet()[:-9]: "cut off",
    workbook()[:-50]: "cut off",
    json.dumps(TEXT.to_dict("records"))[:-5]: "cut off",
    "[" * 100_000: "nested too deeply",
    "[]": "no records",
    bytes(range(256)) * 4: "not in a format",
    nested(9): "layers deep",
}


@pytest.mark.parametrize("content", REFUSED, ids=range(len(REFUSED)))
def test_refused_with_the_reason(tmp_path, content):
    with pytest.raises(FileRefused, match=REFUSED[content]):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, lambda b: zipped({"a": b}), lambda b: zipped_by(9, b), lambda b: seven_zipped({"a": b})],
)
def test_a_bomb_stops_at_the_limit(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(unpack, "ALWAYS_ALLOWED_BYTES", 1 << 20)
    packed = pack(bytes(20 << 20))
    with pytest.raises(FileRefused, match="limit"):
        read(tmp_path, packed)
    assert sum(file.stat().st_size for file in tmp_path.glob("scratch/*")) <= 500 * len(packed) + (1 << 20)


def test_long_lines_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4096)
    with pytest.raises(FileRefused, match="line is longer"):
        read(tmp_path, CLEAN + "x" * 20_000 + "\n")


def test_an_archive_writes_only_into_the_scratch_folder(tmp_path):
    (folder := tmp_path / "a" / "b").mkdir(parents=True)
    names = ["../../../out.csv", str(tmp_path / "absolute.csv")]
    inner = zipped(dict.fromkeys(names, CLEAN))
    assert len(read(folder, tarred(dict.fromkeys(names, inner)))) == 12
    written = {path.parent for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {folder, folder / "scratch"}
