"""Neither `--jobs` nor the size of chunks changes a report."""

import os
from pathlib import Path

import pytest
from support import SAMPLE_TRACE, att, needs_corpus, repeated_sample

# Two threads get two of the smallest chunks each.
MIN_SHARED_BYTES = 4 * 8192


def assert_alike_on_any_threads(capture, command):
    def run(jobs, **environment):
        ran = att(command, capture, "--format", "json", "--jobs", jobs, **environment)
        return ran.returncode, ran.stdout, ran.stderr

    expected = run(1)
    assert expected[1]
    for jobs in (1, 2, 7, 64):
        assert run(jobs, ATT_CHUNK_BYTES="0") == expected, (capture, jobs)


@pytest.mark.parametrize("command", ["stats", "summary", "hotspots", "waits"])
@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_stream_long_enough_to_pause(tmp_path, command, is_damaged):
    files = repeated_sample(40)
    if is_damaged:
        trace = bytearray(files[SAMPLE_TRACE.name])
        for offset in range(100_000, len(trace), 250_000):
            trace[offset : offset + 64] = range(64)
        files[SAMPLE_TRACE.name] = trace[:-5000]
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert_alike_on_any_threads(tmp_path, command)


@needs_corpus
def test_the_corpus():
    traces = Path(os.environ["ATT_CORPUS"]).glob("*/*/capture/*.att")
    captures = {trace.parent for trace in traces if trace.stat().st_size >= MIN_SHARED_BYTES}
    assert captures
    for capture in sorted(captures):
        assert_alike_on_any_threads(capture, "summary")
