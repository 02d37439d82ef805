"""What earlier releases pickled opens whole."""

import os
import pickle
from pathlib import Path

from att_decoder import reports
from support import needs_corpus


def assert_readable(value, data):
    """Every field of the stored JSON can be read as an attribute."""
    if isinstance(value, reports.Record):
        for name, part in data.items():
            assert_readable(getattr(value, name), part)
    elif isinstance(value, list):
        for item, part in zip(value, data, strict=True):
            assert_readable(item, part)
    else:
        assert value == data


@needs_corpus
def test_a_summary_of_0_1_1():
    stored = Path(os.environ["ATT_CORPUS"]) / ".." / "released" / "d76993a" / "summary.pickle"
    summary = pickle.loads(stored.read_bytes())
    assert isinstance(summary, reports.Summary)
    assert (summary.schema, summary.health.status) == (1, "done")
    assert_readable(summary, summary.to_dict())
    first = summary.dispatches[0]
    assert first.findings[0].message in repr(summary)
    assert first.kernel in summary._repr_html_()
    assert pickle.loads(pickle.dumps(summary)) == summary


def test_a_part_whose_class_is_gone():
    stored = b"catt_decoder.reports._summary\nFinding\n((dVcause\nVoutlier\nstR."
    assert pickle.loads(stored).cause == "outlier"
