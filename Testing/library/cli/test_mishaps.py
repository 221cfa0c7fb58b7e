"""The command in a process of its own, with what befalls long runs."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from helpers import child_environment
from PlaneLocalizerLib import Volume, read_result
from PlaneLocalizerLib.cli import main
from PlaneLocalizerLib.io.itk import write_volume
from PlaneLocalizerLib.results.summary import read_summary
from PlaneLocalizerLib.support.signals import handling

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="signals and limits are Linux's")
COMMAND = [sys.executable, "-m", "PlaneLocalizerLib"]


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for value in range(6):
        Path(f"s/{value}").mkdir(parents=True)
        volume = Volume(np.full((20, 20, 20), value, np.uint8), np.eye(4))
        write_volume(Path(f"s/{value}/volume.nrrd"), volume)


def options(*inputs):
    return ["localize", *inputs, "--anatomy", "fetal-brain", "-o", "out"]


def start(*inputs):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = [*COMMAND, *options(*inputs)]
    # Tests that run in a shell's background ignore Ctrl-C, and a child would inherit that.
    with handling(signal.SIGINT, signal.default_int_handler):
        return subprocess.Popen(command, env=child_environment(), start_new_session=True, **pipes)


def a_worker_of(process):
    while process.poll() is None:
        for child in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
            if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes():
                return int(child)
        time.sleep(0.005)
    pytest.fail(process.stdout.read())


def a_worker_with_a_scan(process):
    """It is still importing the library then."""
    worker = a_worker_of(process)
    while "numpy" not in Path(f"/proc/{worker}/maps").read_text():
        time.sleep(0.005)
    return worker


def statuses():
    return [row["status"] for row in read_summary(Path("out"))]


def test_runs_that_share_a_folder_lose_and_repeat_nothing():
    runs = [start("s/0", "s/1", "s/2", "s/3"), start("s/5", "s/4", "s/2", "s/3")]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [3, 3]
    rows = read_summary(Path("out"))
    assert sorted(row["input"] for row in rows) == [f"s/{n}/volume.nrrd" for n in range(6)]
    assert len(list(Path("out").glob("*/result.json"))) == 6
    for row in rows:
        assert read_result(Path("out", row["folder"])).input_path == Path(row["input"]).resolve()


def test_a_killed_worker_costs_one_scan():
    run = start("s")
    os.kill(a_worker_with_a_scan(run), signal.SIGKILL)
    output = run.communicate()[0]
    assert "killed by the signal SIGKILL" in output and "Traceback" not in output
    assert sorted(statuses()) == ["failed"] + ["not_found"] * 5


def test_workers_leave_ctrl_c_to_the_command():
    run = start("s")
    os.kill(a_worker_of(run), signal.SIGINT)
    assert "Traceback" not in run.communicate()[0]
    assert statuses() == ["not_found"] * 6


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_a_summary_and_resumes(number):
    run = start("s")
    a_worker_with_a_scan(run)
    os.killpg(run.pid, number)
    output = run.communicate()[0]
    assert run.returncode == 130 and "Traceback" not in output
    assert len(statuses()) == 6 and "pending" in statuses()
    main(options("s"))
    assert statuses() == ["not_found"] * 6


def test_a_closed_pipe_costs_nothing():
    run = start("s")
    run.stdout.close()
    assert run.wait() == 3
    assert statuses() == ["not_found"] * 6


def test_names_in_latin_1_are_localized_listed_and_kept():
    scan = Path(os.fsdecode(b"s/M\xfcller.nrrd"))
    Path("s/0/volume.nrrd").rename(scan)
    Path(os.fsdecode(b"s/\xe9.nrrd")).write_text("no image")
    for _ in range(2):
        run = start(*Path("s").glob("*.nrrd"))
        assert "Traceback" not in run.communicate()[0]
    rows = sorted((row["status"], row["folder"], row["run"]) for row in read_summary(Path("out")))
    assert rows == [("failed", "", ""), ("not_found", "M_ller", "kept")]
    assert read_result("out/M_ller").input_path == scan.resolve()


def test_a_full_disk_leaves_nothing_that_looks_whole_and_the_next_run_mends_it(head):
    write_volume(Path("head.nrrd"), head.volume)
    capped = ["bash", "-c", 'ulimit -f 150; exec "$@"', "-", *COMMAND, *options("head.nrrd")]
    done = subprocess.run(capped, env=child_environment(), capture_output=True)
    assert done.returncode == 2, done.stderr
    assert not {"result.json", "TT.nrrd"} & {path.name for path in Path("out").iterdir()}
    assert main(options("head.nrrd")) == 0
    assert read_result("out").status == "ok"
