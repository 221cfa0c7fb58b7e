"""Writes a workspace as a result folder."""

from pathlib import Path

from ...errors import InputError
from ...labels import Labels
from ...markups import read_plane
from ...ratings import save_rating
from ...result import input_hash, read_result
from ...result_folder import write_current, write_result
from .markups import placed_points
from .workspace import Workspace


class Export:
    """Making one copies what it needs from the scene, so that any thread can write it."""

    def __init__(self, workspace: Workspace, chosen: Path) -> None:
        self._result, self._anatomy, self._ratings = (
            workspace.result,
            workspace.anatomy,
            workspace.ratings,
        )
        placed = placed_points(workspace.landmarks_node)
        landmarks = {
            name: placed.get(name, point) for name, point in self._result.landmarks.items()
        }
        self._current = Labels(landmarks, workspace.planes())
        self._volume = workspace.localized_volume()
        # A node's name may come from a DICOM header, so it never names a folder.
        is_own = (chosen / "result.json").exists() or not any(chosen.glob("[!.]*"))
        self.folder = (
            chosen if is_own else chosen / f"{self._anatomy.name}-{self._result.input_hash[:8]}"
        )

    def corrections_replaced(self) -> list[str]:
        """The planes that the folder has corrected in another way than the scene."""
        is_ours = (self.folder / "result.json").exists()
        if not is_ours or read_result(self.folder).identity != self._result.identity:
            return []
        stored = {
            name: read_plane(self.folder / f"{name}.mrk.json") for name in self._current.planes
        }
        return [
            n
            for n in self._result.edited(stored)
            if not stored[n].coincides(self._current.planes[n])
        ]

    def write(self) -> None:
        result = self._result
        if (
            input_hash(self._volume, result.landmarks if result.landmarks_given else None)
            != result.input_hash
        ):
            raise InputError(
                "The volume has changed or moved since its planes were found. Localize again."
            )
        write_result(self.folder, result, self._volume, self._anatomy)
        write_current(self.folder, result, self._current, self._volume, self._anatomy)
        for rating in self._ratings:
            save_rating(self.folder, rating)
