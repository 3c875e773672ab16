"""The handle on a store. Each module that it inherits from has one group of its methods."""

from typing import Self

from rprec.api.comparison import ComparisonMethods
from rprec.api.encoding import EncodingMethods
from rprec.api.importing import ImportMethods
from rprec.api.ingestion import IngestionMethods
from rprec.api.inspection import InspectionMethods
from rprec.api.management import ManagementMethods
from rprec.api.publishing import PublishingMethods


class Database(
    IngestionMethods,
    ImportMethods,
    EncodingMethods,
    ComparisonMethods,
    InspectionMethods,
    PublishingMethods,
    ManagementMethods,
):
    """Made by `rprec.open`. Each method does what the command of its name does, and takes its options as keywords.

    A run is `name` or `name@step`. `metrics`, `task` and `dataset` take one name or several. `subset` is a file or a
    list of query ids, and `config` an eval_config.yaml.
    """

    def __repr__(self) -> str:
        return f"<rprec store {self._transactions.store.label}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
