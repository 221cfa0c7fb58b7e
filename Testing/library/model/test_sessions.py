import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest

from helpers import RELEASED
from PlaneLocalizerLib import InputError, load_model, localize


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED / "run" / "model", tmp_path / "model")


def test_threads_that_start_together_open_only_their_network_and_only_once(folder, monkeypatch):
    opened, session = [], onnxruntime.InferenceSession

    def slowly(graph, *options):
        opened.append(graph)
        time.sleep(0.1)
        return session(graph, *options)

    monkeypatch.setattr(onnxruntime, "InferenceSession", slowly)
    model = load_model(folder)
    images = np.zeros((2, *model.grids["coarse"].shape))
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(model.networks.detect, ["coarse"] * 2, images))
    assert opened == [model.networks.graph("coarse")]


def test_a_damaged_network_names_its_model(folder, head):
    (folder / "coarse.onnx").write_bytes(b"not a graph")
    with pytest.raises(InputError, match=r"The model in .*model is damaged"):
        localize(head.volume, model=folder)
