"""A warehouse whose readers all share one open session, since opening costs more than reading."""

from contextlib import AbstractContextManager, nullcontext

from lavoro_lake.model.naming import TableId
from lavoro_lake.warehouse.interface import Session, Warehouse


class OneReading(Warehouse):
    def __init__(self, kind: str, session: Session) -> None:
        self.kind = kind
        self._session = session

    def reader(self) -> AbstractContextManager[Session]:
        return nullcontext(self._session)

    def writer(self, table: TableId) -> AbstractContextManager[Session]:
        raise TypeError(f"{table} cannot be written during a reading")
