"""Runs an ONNX graph."""

from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from ..geometry.transforms import Array
from ..support.errors import InputError
from ..support.json_files import reading

_OPENING = Lock()
"""Threads that need the same session wait for one of them to open it."""


def read_graph(path: Path) -> bytes:
    with reading(path, "a network"):
        return path.read_bytes()


class Session:
    """It opens at the first call, which takes longer than many passes. A pass runs on the calling
    thread alone, so that `each` decides how the cores are shared."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __call__(self, *inputs: Array) -> list[Array]:
        with _OPENING:
            opened = self._opened
        pairs = zip(opened.get_inputs(), inputs, strict=True)
        return list(opened.run(None, {i.name: np.asarray(v, np.float32) for i, v in pairs}))

    @cached_property
    def _opened(self) -> Any:
        # Slicer installs it at the first click, so importing the library must not need it.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # It would keep the largest pass of every network.
        graph = read_graph(self._path)
        try:
            return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no narrower base class.
            raise InputError(f"The model in {self._path.parent} is damaged: {error}") from error
