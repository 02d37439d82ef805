"""Summarises many captures on Dask, into one Parquet dataset with a row for each dispatch.

python fleet.py DATASET CAPTURE...

This starts a local cluster. For another, give `Client` its address; its workers need this package, PyArrow,
and the same paths.
"""

import os
import sys
import warnings
from pathlib import Path

import att_decoder
import pyarrow
import pyarrow.parquet
from distributed import Client

COLUMNS = pyarrow.schema(
    {
        "capture": pyarrow.string(),
        "status": pyarrow.string(),
        "error": pyarrow.string(),
        "dispatch": pyarrow.string(),
        "kernel": pyarrow.string(),
        "span_cycles": pyarrow.int64(),
        "waves": pyarrow.int64(),
        "first_rule": pyarrow.string(),
        "gain_bound_share": pyarrow.float64(),
    }
)


def summarise(capture: str) -> list[dict[str, object]]:
    """A capture that cannot be used gets a row too, so that none goes missing in silence."""
    try:
        # The column `status` tells of damage. Dask keeps the cores busy, so each task takes one.
        warnings.simplefilter("ignore", att_decoder.DamageWarning)
        summary = att_decoder.open(capture, jobs=1).summary()
    except att_decoder.Error as error:
        return [{"capture": capture, "status": "unusable", "error": str(error)}]
    return [
        {
            "capture": capture,
            "status": summary.health.status,
            "dispatch": one.dispatch,
            "kernel": one.kernel,
            "span_cycles": one.span_cycles,
            "waves": one.waves,
            "first_rule": one.advice[0].rule if one.advice else None,
            "gain_bound_share": one.advice[0].gain_bound_share if one.advice else None,
        }
        for one in summary.dispatches
    ]


def write_part(capture: str, file: Path) -> None:
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(summarise(capture), COLUMNS), file)


def write_dataset(client: Client, captures: list[str], dataset: Path) -> None:
    """`dataset` is a new folder, which gets a file for each capture."""
    dataset.mkdir()
    files = [dataset.resolve() / f"part-{number}.parquet" for number in range(len(captures))]
    parts = client.map(write_part, [os.path.abspath(capture) for capture in captures], files)
    client.gather(parts)


if __name__ == "__main__":
    with Client(dashboard_address=None) as local:
        write_dataset(local, sys.argv[2:], Path(sys.argv[1]))
