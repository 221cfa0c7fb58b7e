"""Opens an ONNX graph to be run."""

from pathlib import Path
from typing import Any

from ..support.errors import InputError
from ..support.json_files import reading


def read_graph(path: Path) -> bytes:
    with reading(path, "a network"):
        return path.read_bytes()


def open_session(path: Path) -> Any:
    """It runs on the calling thread alone, so that `each` decides how the cores are shared."""
    # Slicer installs it at the first click, so importing the library must not need it.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # It would keep the largest pass of every network.
    graph = read_graph(path)
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower base class.
        raise InputError(f"The model in {path.parent} is damaged: {error}") from error
