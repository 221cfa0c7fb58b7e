"""JSON that is saved with the scene, in hidden text nodes."""

import json
from typing import Any

import slicer

from ...errors import InputError
from ...json_files import FORMAT_VERSION

_KIND = "PlaneLocalizer.Kind"


def add_note(scene: Any, kind: str, fields: dict[str, Any]) -> Any:
    node = slicer.vtkMRMLTextNode()
    node.SetName(f"PlaneLocalizer {kind}")
    node.SetAttribute(_KIND, kind)
    node.SetHideFromEditors(True)
    # In the scene's own file, it cannot be left out when the user picks the files to save.
    node.SetForceCreateStorageNode(node.CreateStorageNodeNever)
    write_note(node, fields)
    return scene.AddNode(node)


def find_notes(scene: Any, kind: str) -> list[Any]:
    count = scene.GetNumberOfNodesByClass("vtkMRMLTextNode")
    nodes = (scene.GetNthNodeByClass(number, "vtkMRMLTextNode") for number in range(count))
    return [node for node in nodes if node.GetAttribute(_KIND) == kind]


def read_note(node: Any) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(node.GetText())
    if fields.pop("format_version") > FORMAT_VERSION:
        raise InputError("This scene comes from a newer PlaneLocalizer. Upgrade to open it.")
    return fields


def write_note(node: Any, fields: dict[str, Any]) -> None:
    node.SetText(json.dumps({"format_version": FORMAT_VERSION, **fields}))
