"""The ledger of files, and their rows as read: typed, but not yet compared with other files."""

from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.table import DAY, Column, Table

sql = sql_files(__package__)

FILE_ID = Column("file_id", "INTEGER", "The file, as in `source_files`.", compression="rle")
ROW_NUMBER = Column("row_number", "INTEGER", "The row's place among the file's rows, from 1.")
REPLACED_BY = Column(
    "replaced_by",
    "INTEGER",
    "The `load_id` of the newer version that has set the row aside; NULL if it counts.",
    compression="rle",
)
SOURCE_STATION = Column("station_id", "VARCHAR", "The station's id in the file.")
NAME = Column("name", "VARCHAR", "The station's name.")
POSITION = [
    Column("lat", "DOUBLE", "Latitude in degrees.", "BETWEEN -90 AND 90"),
    Column("lon", "DOUBLE", "Longitude in degrees.", "BETWEEN -180 AND 180"),
]
CAPACITY = Column("capacity", "DOUBLE", "The number of docks.", ">= 0")
IS_LISTED_DOCKLESS = Column("is_dockless", "BOOLEAN", "Whether it is a virtual or a valet station.")
ZONE = Column("zone", "VARCHAR", "The zip code or zone.")
CELL = Column(
    "cell", "UBIGINT", "A hash of the square of about 100 m within which trips' positions are averaged."
)
READING = [
    Column("time", "TIMESTAMPTZ", "When the station was read."),
    DAY,
    Column("bikes", "DOUBLE", "Bikes available.", ">= 0"),
    Column("docks", "DOUBLE", "Free docks.", ">= 0"),
    CAPACITY,
    Column("fill", "DOUBLE", "Bikes over capacity.", "BETWEEN 0 AND 1"),
    Column("is_in_service", "BOOLEAN", "False in repair, in stock, closed, not installed or not renting."),
]
DETAILS = [
    Column("ebikes", "DOUBLE", "Electric ones among the bikes available.", ">= 0"),
    Column("disabled_bikes", "DOUBLE", "Vehicles that stand there but cannot be rented.", ">= 0"),
    Column("disabled_docks", "DOUBLE", "Docks that cannot be used.", ">= 0"),
]
VEHICLE_TYPE = [
    Column("vehicle_type_id", "VARCHAR", "The type's id in the feed."),
    Column("form_factor", "VARCHAR", "Only `bicycle` and `cargo_bicycle` count as bikes."),
    Column("propulsion_type", "VARCHAR", "Such as `human` or `electric_assist`."),
]
TRIP = [
    Column("trip_id", "VARCHAR", "The operator's id of the trip.", compression="zstd"),
    Column("started_at", "TIMESTAMPTZ", "When the trip began, or the card was tapped."),
    Column("ended_at", "TIMESTAMPTZ", "When the trip ended; NULL for a fare tap.", ">= started_at"),
    Column("day", "DATE", "The local day of the start."),
    Column("end_day", "DATE", "The local day of the end."),
    Column("start_station_id", "VARCHAR", "Where it began, if known."),
    Column("end_station_id", "VARCHAR", "Where it ended, if known."),
    Column("rider_id", "VARCHAR", "The rider or card. It never leaves the warehouse."),
    Column("ticket_id", "VARCHAR", "The ticket or kind of user, as in `products`."),
]
PRODUCT = [
    Column("ticket_id", "VARCHAR", "The ticket's id in trips and taps."),
    Column("tariff", "VARCHAR", "The tariff, such as a monthly pass."),
    Column("service_brand", "VARCHAR", "The service that it is valid on."),
    Column("user_type", "VARCHAR", "Who may buy it."),
    Column("fare_zone", "VARCHAR", "The fare zone that it reaches."),
]
WEATHER_VALUES = [
    Column("precipitation_mm", "DOUBLE", "Rain and snow in the hour.", "BETWEEN 0 AND 500"),
    Column("pressure_hpa", "DOUBLE", "Air pressure.", "BETWEEN 300 AND 1100"),
    Column("solar_radiation_wm2", "DOUBLE", "Mean solar radiation in the hour.", "BETWEEN 0 AND 2000"),
    Column("humidity_pct", "DOUBLE", "Relative humidity.", "BETWEEN 0 AND 100"),
    Column("temperature_c", "DOUBLE", "Air temperature.", "BETWEEN -90 AND 60"),
    Column("wind_direction_deg", "DOUBLE", "Where the wind comes from.", "BETWEEN 0 AND 360"),
    Column("wind_gust_ms", "DOUBLE", "The strongest gust in the hour.", "BETWEEN 0 AND 120"),
    Column("wind_speed_ms", "DOUBLE", "Wind speed.", "BETWEEN 0 AND 120"),
]

SOURCE_FILES = Table(
    "source_files",
    "Every file that was looked at, and each file within an archive, with what became of it.",
    [
        Column("file_id", "INTEGER", "The file's number. Later files have higher ones."),
        Column("load_id", "INTEGER", "Shared by the files that came in one version of one path."),
        Column("path", "VARCHAR", "Where it lay: `inbox/...`, or else its full path."),
        Column("member", "VARCHAR", "Its name within the archive or workbook; empty otherwise."),
        Column("state", "VARCHAR", "`loaded`, `refused`, or `passed over` if it is no data file."),
        Column("reason", "VARCHAR", "Why it was refused or passed over."),
        Column("kind", "VARCHAR", "`status`, `trips`, `stations`, `products`, `vehicle_types` or `weather`."),
        Column("layout", "VARCHAR", "The layout that it was read by."),
        Column("credit", "VARCHAR", "Who publishes data of that layout, where it is known."),
        Column("rows_read", "BIGINT", "Its rows, without the header and empty rows.", ">= 0"),
    ],
    key=("file_id",),
    newest_first="file_id",
)

RAW_STATUS = Table(
    "raw_status",
    "Readings of stations, as their files give them.",
    [
        FILE_ID,
        ROW_NUMBER,
        SOURCE_STATION,
        Column("source_id", "VARCHAR", "The operator's inner id, where two may name one station."),
        *READING,
        REPLACED_BY,
        *DETAILS,
        Column("is_returning", "BOOLEAN", "Whether it takes returns."),
        Column("is_connected", "BOOLEAN", "Whether the operator is in touch with it."),
        Column("is_unlimited", "BOOLEAN", "Whether a GBFS feed gives it no count of free docks."),
        Column(
            "last_reported", "TIMESTAMPTZ", "When it last reported, if the file gives that beside `time`."
        ),
        Column("vehicle_counts", "VARCHAR", "What `bikes` counts, by vehicle type, as a JSON object."),
    ],
    is_daily=True,
    is_sparse=True,
)

TRIP_ROWS = Table(
    "trip_rows",
    "The one stored copy of each trip, which `raw_trips` and `trips` show.",
    [FILE_ID, ROW_NUMBER, *TRIP, REPLACED_BY],
    is_internal=True,
    is_daily=True,
    is_sparse=True,
)

RAW_TRIPS = Table(
    "raw_trips",
    "Trips and fare taps, as their files give them.",
    [
        FILE_ID,
        ROW_NUMBER,
        *TRIP,
        Column("is_kept", "BOOLEAN", "Whether it is in `trips`: it has been cleaned, and was not left out."),
        REPLACED_BY,
    ],
    view=sql("raw_trips"),
    versioned_by=(TRIP_ROWS,),
)

RAW_STATIONS = Table(
    "raw_stations",
    "The rows of station and stop lists.",
    [
        FILE_ID,
        ROW_NUMBER,
        SOURCE_STATION,
        NAME,
        *POSITION,
        CAPACITY,
        ZONE,
        Column("day", "DATE", "The local day of the list, if it gives one."),
        Column("short_name", "VARCHAR", "GBFS's other id of the station, which trip files may use."),
        Column("legacy_id", "VARCHAR", "The id that it had before."),
        REPLACED_BY,
        IS_LISTED_DOCKLESS,
    ],
)

RAW_PRODUCTS = Table(
    "raw_products", "The rows of ticket product lists.", [FILE_ID, ROW_NUMBER, *PRODUCT, REPLACED_BY]
)

RAW_VEHICLE_TYPES = Table(
    "raw_vehicle_types",
    "The rows of GBFS `vehicle_types` files.",
    [FILE_ID, ROW_NUMBER, *VEHICLE_TYPE, REPLACED_BY],
)

RAW_WEATHER = Table(
    "raw_weather",
    "The rows of weather files. Sums, means and gusts are those of the time before `time`.",
    [
        FILE_ID,
        ROW_NUMBER,
        Column("time", "TIMESTAMPTZ", "When it was measured."),
        DAY,
        *WEATHER_VALUES,
        REPLACED_BY,
    ],
    is_daily=True,
)

STATION_OBSERVATIONS = Table(
    "station_observations",
    "What status and trip files say of each station in service, summed up so that no row repeats it.",
    [
        Column("load_id", "INTEGER", "The version of a path, as in `source_files`."),
        SOURCE_STATION,
        NAME,
        *POSITION,
        CAPACITY,
        Column("first_seen", "TIMESTAMPTZ", "Its first reading or trip there."),
        Column("last_seen", "TIMESTAMPTZ", "Its last, within the same month."),
        CELL,
        Column("day_bits", "INTEGER", "The days of that month with such a row, as bits from the lowest on."),
        Column("rows", "INTEGER", "How many rows say so. A trip has one for each end."),
    ],
    is_internal=True,
)

FAULT_COUNT = [
    Column("reason", "VARCHAR", "Why."),
    Column("rows", "BIGINT", "How many.", "> 0"),
    Column("first_row", "INTEGER", "The first one's place among the file's rows."),
]
READ_FAULTS = Table(
    "read_faults", "The rows of each file that could not be read.", [FILE_ID, *FAULT_COUNT], is_internal=True
)

FILE_VERSIONS = Table(
    "file_versions",
    "For each file that loaded: which content it was, how it was read, and whether that still stands.",
    [
        FILE_ID,
        Column("digest", "VARCHAR", "The digest of its path's content at the time."),
        Column("is_corrected", "BOOLEAN", "Whether a newer version has replaced it whole."),
        Column("is_outdated", "BOOLEAN", "Whether today's settings would read it otherwise."),
        Column("header", "JSON", "The header that its layout was recognised by."),
        Column("settings_used", "VARCHAR[]", "The network's settings that decided something about it."),
        Column("settings_digest", "VARCHAR", "A digest of those, and of its layout."),
        Column("reader_version", "VARCHAR", "The version of the code that read it."),
    ],
    is_internal=True,
)

KNOWN_FILES = Table(
    "known_files",
    "The version of each path that was last looked at.",
    [
        Column("path", "VARCHAR", "The file, as in `source_files`."),
        Column("signature", "VARCHAR", "Its size and change times, which tell cheaply that it is the same."),
        Column("digest", "VARCHAR", "The digest of its content."),
        Column("is_removed", "BOOLEAN", "Whether the user has taken it out."),
        Column(
            "refused_under", "VARCHAR", "If any of it was refused, a digest of the reader and its settings."
        ),
    ],
    is_internal=True,
)

RAW_TABLES = {
    "status": RAW_STATUS,
    "trips": RAW_TRIPS,
    "stations": RAW_STATIONS,
    "products": RAW_PRODUCTS,
    "vehicle_types": RAW_VEHICLE_TYPES,
    "weather": RAW_WEATHER,
}
