import json

import pandas as pd
import pytest


@pytest.fixture
def write_lines(write):
    """Writes records as JSON Lines."""
    return lambda name, records: write(name, "".join(f"{json.dumps(record)}\n" for record in records))


@pytest.fixture
def write_workbook(tmp_path):
    """Writes columns with pandas, as VLMEvalKit does."""

    def write_workbook(name, **columns):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(columns).to_excel(tmp_path / name, index=False)
        return name

    return write_workbook


@pytest.fixture
def import_values(cli):
    """Scores by `run/dataset/metric`."""
    return lambda *arguments: {
        f"{row['run']}/{row['dataset']}/{row['metric']}": row["value"] for row in cli.rows("import", *arguments)
    }
