"""Runs, tokens and cost, by prompt, model and day."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select
from sqlmodel import Session, col

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.view import CatalogView
from promptshelf.evaluation.models.answer import Exchange
from promptshelf.store.columns import now
from promptshelf.store.database import Database
from promptshelf.store.tables import ModelUsageRow

_NANO = 10**9
_COUNTS = ("runs", "priced_runs", "input_tokens", "output_tokens", "nanodollars")


@dataclass(frozen=True)
class Spending:
    model: str
    runs: int
    priced_runs: int
    input_tokens: int
    output_tokens: int
    nanodollars: int

    @property
    def cost(self) -> float | None:
        """Of the runs whose price is known."""
        return self.nanodollars / _NANO if self.priced_runs else None


def record(db: Database, session: Session, entry: Entry, exchange: Exchange) -> None:
    answer = exchange.answer
    key = {"prompt_id": entry.id, "day": now().date(), "model": exchange.model.name}
    counts = {
        "runs": 1,
        "priced_runs": int(answer.cost is not None),
        "input_tokens": answer.input_tokens,
        "output_tokens": answer.output_tokens,
        "nanodollars": round((answer.cost or 0) * _NANO),
    }
    sums = {name: getattr(ModelUsageRow, name) + count for name, count in counts.items()}
    insert = db.insert(ModelUsageRow).values(key | counts)
    session.exec(insert.on_conflict_do_update(index_elements=list(key), set_=sums))


def by_model(catalog: CatalogView, days: int, entry: Entry | None = None) -> list[Spending]:
    model = col(ModelUsageRow.model)
    query = (
        select(model, *(func.sum(getattr(ModelUsageRow, name)) for name in _COUNTS))
        .where(col(ModelUsageRow.day) > now().date() - timedelta(days=days))
        .group_by(model)
        .order_by(model)
    )
    with catalog.read() as session:
        rows = session.execute(query.filter_by(prompt_id=entry.id) if entry else query)
        return [Spending(name, *map(int, sums)) for name, *sums in rows]
