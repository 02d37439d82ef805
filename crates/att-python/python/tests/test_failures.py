"""Bad input, wrong requests, output that exists, and Ctrl-C."""

import os
import pickle
import random
import signal
import subprocess
import sys
import threading

import att_decoder
import polars
import pytest
from support import SAMPLE, SAMPLE_CODE, SAMPLE_TRACE, att, repeated_sample


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(att_decoder.UnreadableError) as caught:
        att_decoder.open(tmp_path / "absent")
    assert pickle.loads(pickle.dumps(caught.value)).file == str(tmp_path / "absent")


def test_what_is_no_trace_is_named_with_its_offset():
    with pytest.raises(att_decoder.DamagedError) as caught:
        att_decoder.open({"notes.att": b"\xff" * 64}).summary()
    assert (caught.value.file, caught.value.byte_offset) == ("notes.att", 0)
    with pytest.raises(att_decoder.DamagedError):
        list(att_decoder.tokens(b"\xff" * 64))


def test_damage_is_a_warning_at_the_caller_and_data():
    trace = SAMPLE_TRACE.read_bytes()
    profile = att_decoder.open({"half.att": trace[: len(trace) // 2]}, code_objects=SAMPLE_CODE)
    with pytest.warns(att_decoder.DamageWarning) as caught:
        report = profile.stats()
    assert report.dispatches[0].instructions
    assert caught[0].filename == __file__
    assert caught[0].message.file == report.health.messages[0].file == "half.att"
    assert caught[0].message.byte_offset == report.health.messages[0].byte_offset > 0


@pytest.mark.filterwarnings("ignore::att_decoder.DamageWarning")
def test_random_damage_is_never_an_internal_error():
    chance = random.Random(1)
    for _ in range(30):
        files = {path.name: bytearray(path.read_bytes()) for path in (SAMPLE_TRACE, SAMPLE_CODE)}
        for content in files.values():
            for _ in range(20):
                content[chance.randrange(len(content))] = chance.randrange(256)
        try:
            profile = att_decoder.open(files)
            assert repr(profile.summary())
            assert polars.DataFrame(profile.instructions()).width > 0
        except att_decoder.Error as error:
            assert not isinstance(error, att_decoder.InternalError)


@pytest.mark.parametrize("keywords", [{"wave": "x"}, {"wave": []}, {"wave": range(3, 3)}, {"time": (1, 9)}])
def test_a_wrong_selection_is_refused(keywords):
    with pytest.raises(att_decoder.RequestError):
        att_decoder.open(SAMPLE).stats(**keywords)


def test_a_number_is_no_kernel_name():
    with pytest.raises(TypeError, match="kernel=3"):
        att_decoder.open(SAMPLE).stats(kernel=3)


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="waves"):
        att_decoder.open(SAMPLE).stats(waves=1)


@pytest.mark.parametrize("format", ["parquet", "viewer", "perfetto"])
def test_an_export_is_the_commands_and_replaces_nothing(format, tmp_path):
    def content(path):
        files = path.rglob("*.*") if path.is_dir() else [path]
        return {file.relative_to(path): file.read_bytes() for file in files}

    write = getattr(att_decoder.open(SAMPLE), f"write_{format}".replace("viewer", "compute_viewer"))
    assert write(tmp_path / "own").status == "done"
    att("export", SAMPLE, "--format", format, "-o", tmp_path / "command")
    with pytest.raises(att_decoder.OutputError):
        write(tmp_path / "own")
    with pytest.raises(att_decoder.Error):
        write(tmp_path / "empty", kernel="absent")
    assert content(tmp_path / "own") == content(tmp_path / "command") != {}
    assert sorted(os.listdir(tmp_path)) == ["command", "own"]


def test_the_page_is_the_commands(tmp_path):
    att_decoder.open(SAMPLE).page().save(tmp_path / "own.html")
    att("report", SAMPLE, "-o", tmp_path / "command.html")
    assert (tmp_path / "own.html").read_bytes() == (tmp_path / "command.html").read_bytes()


@pytest.mark.parametrize("work", ["summary", "stream", "export"])
def test_ctrl_c_from_another_thread_stops_the_work(work, tmp_path):
    """That thread runs only because the GIL is released. The work would take far longer than it waits."""
    # A shell's background jobs ignore this signal, and Python then sets no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    profile = att_decoder.open(repeated_sample(2000), jobs=1)
    works = {
        "summary": profile.summary,
        "stream": lambda: sum(len(batch) for batch in profile.instructions().batches()),
        "export": lambda: profile.write_parquet(tmp_path / "tables"),
    }
    finished = []
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        finished.append(works[work]())
    assert finished == os.listdir(tmp_path) == []


@pytest.mark.parametrize("arguments", [["summary", SAMPLE], ["summary", "absent"], ["--version"], ["-x"]])
def test_the_packages_command_is_the_command(arguments):
    command = [sys.executable, "-m", "att_decoder", *arguments]
    own = subprocess.run(command, capture_output=True, text=True, check=False)
    expected = att(*arguments)
    assert (own.returncode, own.stdout, own.stderr) == (expected.returncode, expected.stdout, expected.stderr)
