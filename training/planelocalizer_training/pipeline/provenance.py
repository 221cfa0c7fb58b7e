"""model.json: a model's settings, and what it says of how it was made."""

from dataclasses import asdict, replace
from typing import Any

from PlaneLocalizerLib.anatomy.atlas import Atlas
from PlaneLocalizerLib.model.model import Model
from PlaneLocalizerLib.model.networks import NETWORKS
from PlaneLocalizerLib.model.thresholds import Thresholds

from ..evaluation.held_out import scan_hash
from .plan import Plan

SIMULATOR_CREDIT = "PlaneLocalizer; Apache-2.0"


def describe(plan: Plan, atlas: Atlas) -> Model:
    assert plan.genotype is not None
    recipe, start, genotype = plan.recipe, plan.start_model, plan.genotype.to_json()
    credit, scans = recipe.data.credit, sorted(map(scan_hash, plan.cases))
    ours = [
        {"kind": "simulated", "cases": recipe.data.simulated, "credit": SIMULATOR_CREDIT},
        {"kind": "real", "cases": len(plan.cases), "credit": credit, "scans": scans},
        {"kind": "texture", "cases": len(plan.textures), "credit": credit},
    ]
    sources = list(start.provenance["training_data"]) if start else []
    sources += [source for source in ours if source["cases"] and source not in sources]
    return Model(
        folder=plan.out / "model",
        atlas=atlas,
        grids={name: getattr(recipe, name).grid(atlas.anatomy) for name in NETWORKS},
        schedule=recipe.agents.schedule,
        thresholds=replace(start.thresholds, max_ok_score=None) if start else Thresholds(),
        caveat=caveat_for(sources),
        adjusts_planes=recipe.adjusts_planes,
        provenance={
            "search": genotype.pop("search"),
            "genotype": genotype,
            "recipe": asdict(recipe),
            "seed": recipe.seed,
            "training_data": sources,
            "calibration": None,
            "errors": {},
        },
    )


def caveat_for(sources: list[dict[str, Any]]) -> str:
    def scans(kind: str) -> int:
        return sum(source["cases"] for source in sources if source["kind"] == kind)

    real, unlabelled = scans("real"), scans("one-shot")
    seen = f"{real} real scan{'s' * (real > 1)}" if real else "simulated scans"
    if unlabelled:
        return f"This model's landmarks follow one exemplar. Its planes rest on only {seen}."
    return f"This model has seen only {seen}."
