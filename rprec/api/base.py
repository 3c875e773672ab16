"""What the groups of `Database` methods share."""

from pathlib import Path

from rprec.evaluation.transactions import TransactionManager
from rprec.storage.catalog import DatasetRecord, list_datasets


class DatabaseBase:
    def __init__(self, transactions: TransactionManager) -> None:
        self._transactions = transactions

    @property
    def path(self) -> Path | None:
        """None for a store in memory."""
        return self._transactions.store.path

    def _find_stored_dataset(self, truth: object) -> DatasetRecord | None:
        """The dataset of this name, where no file has it."""
        if not isinstance(truth, str) or Path(truth).expanduser().exists() or not self._transactions.store.exists():
            return None
        records = self._transactions.run_read_transaction(list_datasets)
        return next((record for record in records if record.name == truth), None)
