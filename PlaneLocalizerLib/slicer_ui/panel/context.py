"""What the panel's sections share: the current workspace, the views, the job and the message."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from subprocess import CalledProcessError
from typing import Any

import slicer
import slicer.packaging

from ...errors import InputError
from ..scene.presenter import Presenter
from ..scene.workspace import Workspace
from .jobs import Jobs
from .widgets import label


class Context:
    def __init__(self, scene: Any) -> None:
        self.scene = scene
        self.workspace: Workspace | None = None
        self.listeners: list[Callable[[], None]] = []
        self.message = label()
        self.presenter = Presenter(scene, self.refresh)
        self.jobs = Jobs(self.say, self.refresh)

    def say(self, text: str) -> None:
        self.message.text = text

    def refresh(self) -> None:
        for listener in self.listeners:
            listener()

    def use(self, workspace: Workspace | None) -> None:
        self.workspace = workspace
        self.presenter.follow(workspace)
        self.refresh()

    def show_volume(self) -> None:
        """Put the workspace's volume in the views, unless it is there or is still being loaded."""
        node: Any = self.workspace and self.workspace.volume_node
        is_loaded = node and node.GetImageData()
        if is_loaded and self.presenter.views.layers(0).GetBackgroundVolumeID() != node.GetID():
            slicer.util.setSliceViewerLayers(background=node, fit=True)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show what is the input's fault as the message."""
        try:
            yield
        except (InputError, OSError) as error:
            self.say(str(error))


def ensure_onnxruntime() -> None:
    """Offer to install the one package that Slicer lacks."""
    needed = "Plane Localizer needs the Python package onnxruntime"
    try:
        slicer.packaging.pip_ensure("onnxruntime", requester="Plane Localizer")
    except RuntimeError as error:
        raise InputError(f"{needed}. Click again and allow its installation.") from error
    except CalledProcessError as error:
        raise InputError(
            f"{needed}, and could not install it. Check the network connection."
        ) from error
