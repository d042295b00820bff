"""What a Dagster instance has been told of a network. An idle run reads it without importing Dagster."""

from pathlib import Path

from pydantic import BaseModel

from bikeseg_pipeline.warehouse.session import Session


class Told(BaseModel):
    signature: str
    """A digest of what was said."""
    run_id: str


class Reported(BaseModel):
    state: str = ""
    """The `state_of` the warehouse when all of it had last been reported."""
    at: float = 0
    assets: dict[str, Told] = {}
    days: dict[str, Told] = {}
    checks: dict[str, str] = {}
    updates: int = 0
    """The updates since Dagster's record of the assets was last begun afresh."""

    @classmethod
    def load(cls, home: Path | str, network: str) -> "Reported":
        file = _file(home, network)
        return cls.model_validate_json(file.read_bytes()) if file.exists() else cls()

    def save(self, home: Path | str, network: str) -> None:
        file = _file(home, network)
        file.parent.mkdir(exist_ok=True)
        file.with_suffix(".draft").write_text(self.model_dump_json(), encoding="utf-8")
        file.with_suffix(".draft").replace(file)


def state_of(session: Session) -> str:
    return session.digest("FROM step_records")


def _file(home: Path | str, network: str) -> Path:
    return Path(home, "reported", f"{network}.json")
