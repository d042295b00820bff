"""What the warehouse records of itself, always in the transaction that it is about."""

from bikeseg_pipeline.warehouse.table import Column, Table

STEP = Column("step", "VARCHAR", "The step's name.")
TABLE_NAME = Column("table_name", "VARCHAR", "The table.")

WAREHOUSE_INFO = Table(
    "warehouse_info",
    "The format version, the time zone, each table's declaration, and the latest run's own settings.",
    [Column("name", "VARCHAR", "What is recorded."), Column("value", "VARCHAR", "Its value.")],
    is_internal=True,
)

TABLE_VERSIONS = Table(
    "table_versions",
    "The version of each table, and of each of its partitions. It changes when the rows do.",
    [
        TABLE_NAME,
        Column("day", "DATE", "The partition's first day; NULL for the table as a whole."),
        Column("version", "VARCHAR", "A digest of the rows, or the time of the write."),
    ],
    is_internal=True,
)

STEP_RECORDS = Table(
    "step_records",
    "What each step last ran with, and how that ended.",
    [
        STEP,
        Column("versions", "VARCHAR", "A digest of its code, its settings and its tables' versions."),
        Column("fingerprint", "VARCHAR", "The same, of only those parts of the tables that it reads."),
        Column("settings", "JSON", "Its settings."),
        Column("is_standing", "BOOLEAN", "Whether the run had the network's own period and settings."),
        Column("skipped", "VARCHAR", "Why it made no rows."),
        Column("is_waiting", "BOOLEAN", "Whether some partition waits for an outside service."),
        Column("metadata", "JSON", "The result's metadata, by table."),
        Column("credits", "JSON", "Whom to credit, by topic."),
        Column("ran_at", "DOUBLE", "When it last computed anything, in seconds since 1970."),
    ],
    is_internal=True,
)

STEP_PARTITIONS = Table(
    "step_partitions",
    "What each partition of a step was computed from.",
    [
        STEP,
        Column("day", "DATE", "The partition's first day."),
        Column("fingerprint", "VARCHAR", "A digest of the code, the settings and the partition's inputs."),
        Column("is_waiting", "BOOLEAN", "Whether an outside service is to be asked for it again."),
        Column("reason", "VARCHAR", "What went wrong with that service."),
    ],
    is_internal=True,
)

CHECK_RESULTS = Table(
    "check_results",
    "How each check came out when its step last ran.",
    [
        STEP,
        TABLE_NAME,
        Column("name", "VARCHAR", "The check's name."),
        Column("failing_rows", "BIGINT", "0 if it passed."),
        Column("complaint", "VARCHAR", "What is wrong."),
        Column("first_rows", "JSON", "The first failing rows, as text."),
    ],
    is_internal=True,
)

BOOKKEEPING = [WAREHOUSE_INFO, TABLE_VERSIONS, STEP_RECORDS, STEP_PARTITIONS, CHECK_RESULTS]
