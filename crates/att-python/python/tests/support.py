"""What the tests of the package and of the viewer's page share."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[4]
SAMPLE = ROOT / "samples" / "gemm"
SAMPLE_TRACE = SAMPLE / "1_1_shader_engine_0_1.att"
SAMPLE_CODE = SAMPLE / "1_gfx942_code_object_id_1.out"
ATT = os.environ.get("ATT", str(ROOT / "target" / "debug" / "att"))
XTASK = ROOT / "target" / "debug" / "examples" / "xtask"
GFX9_HEADER_BYTES = 8

needs_corpus = pytest.mark.skipif("ATT_CORPUS" not in os.environ, reason="needs ATT_CORPUS")


def capture(name):
    """The sample, or a capture of the corpus."""
    if name == "sample":
        return SAMPLE
    return Path(os.environ["ATT_CORPUS"]) / name / "capture"


def sample_and(*names):
    return ["sample", *(pytest.param(name, marks=needs_corpus) for name in names)]


def att(*arguments, **environment):
    command = [ATT, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)


def att_json(*arguments):
    return json.loads(att(*arguments, "--format", "json").stdout)


def att_lines(*arguments):
    return [json.loads(line) for line in att(*arguments, "--format", "json").stdout.splitlines()]


def repeated_sample(times):
    """The files of a capture whose trace has the sample's dispatch so many times."""
    trace = SAMPLE_TRACE.read_bytes()
    longer = trace[:GFX9_HEADER_BYTES] + trace[GFX9_HEADER_BYTES:] * times
    return {SAMPLE_TRACE.name: longer, SAMPLE_CODE.name: SAMPLE_CODE.read_bytes()}
