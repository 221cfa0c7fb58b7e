"""Trains a whole model from a recipe: cases, atlas, two detectors and the agents."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import torch

from PlaneLocalizerLib.actions import HISTORY
from PlaneLocalizerLib.anatomy import load_anatomy
from PlaneLocalizerLib.atlas import Atlas, mean_labels
from PlaneLocalizerLib.errors import InputError
from PlaneLocalizerLib.json_files import read_versioned, write_versioned
from PlaneLocalizerLib.model import NETWORKS, Model, load_model

from .agent_training import train_agents
from .atlas_building import build_atlas
from .cache import Cache, load
from .detector import Detector
from .detector_training import train_detector
from .export import export, load_weights
from .genotype import Genotype, read_genotype
from .optimization import Run
from .pool import Pool
from .q_network import QNetwork
from .recipe import RECIPES, Recipe, read_recipe, recipe_file
from .workers import Workers

SIMULATED_CAVEAT = "This model has seen only simulated scans."


@dataclass(frozen=True)
class Training:
    recipe: Recipe
    genotype: Genotype
    out: Path
    cache: Path
    cases: Sequence[Path] = ()
    start: Path | None = None
    """A model whose weights and atlas the training starts from."""
    device: str = "cpu"
    textures: Sequence[Path] = ()
    """Real scans of anything, whose texture the simulated cases borrow."""
    workers: Workers = Workers()

    @classmethod
    def from_recipe(
        cls,
        name_or_file: str | Path,
        out: Path,
        cases: Sequence[Path] = (),
        genotype: Path | None = None,
        start: Path | None = None,
        cache: Path | None = None,
        device: str | None = None,
        textures: Sequence[Path] = (),
    ) -> "Training":
        path = recipe_file(name_or_file)
        recipe = read_recipe(path)
        if genotype is None:
            beside = path.parent / recipe.genotype
            genotype = beside if beside.exists() else RECIPES / recipe.genotype
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("--device cuda was asked for, but torch finds no CUDA device.")
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        return cls(
            recipe,
            read_genotype(genotype),
            out,
            cache or out / "cache",
            cases,
            start,
            device,
            textures,
        )

    def run(self) -> Path:
        """Train, or go on from the checkpoints in `out`, and return the model's folder."""
        self._claim_folder()
        if self.start is None and any(getattr(self.recipe, n).pretraining_steps for n in NETWORKS):
            return replace(self, start=self.pretraining().run())._train()
        return self._train()

    def pretraining(self) -> "Training":
        stages = {name: getattr(self.recipe, name) for name in NETWORKS}
        shortened = {
            name: replace(
                stage, steps=stage.pretraining_steps, pretraining_steps=0, astray_share=0.0
            )
            for name, stage in stages.items()
        }
        recipe = replace(self.recipe, **shortened)
        return replace(self, recipe=recipe, out=self.out / "pretraining", cases=())

    def _claim_folder(self) -> None:
        """Checkpoints of other settings must not be taken for this run's."""
        settings = {
            "recipe": asdict(self.recipe),
            "genotype": self.genotype.to_json(),
            "cases": [case.name for case in self.cases],
            "textures": [path.name for path in self.textures],
            "start": self.start and load_model(self.start).name,
        }
        path = self.out / "run.json"
        if path.exists() and read_versioned(path) != json.loads(json.dumps(settings)):
            raise InputError(f"{self.out} holds a run with other settings. Choose another folder.")
        self.out.mkdir(parents=True, exist_ok=True)
        write_versioned(path, settings)

    def _train(self) -> Path:
        pool, folder = self.pool(), self.out / "model"
        longest_first = ("fine", "agents", "coarse")
        list(self.workers.run([partial(self.train_network, name, pool) for name in longest_first]))
        self.describe(pool.atlas).save()
        return folder

    def pool(self) -> Pool:
        data, anatomy = self.recipe.data, load_anatomy(self.recipe.anatomy)
        if not self.cases and not data.simulated:
            raise InputError(
                "Nothing to train on: give --data, or set data.simulated in the recipe."
            )
        cache = Cache(self.cache, anatomy, self.recipe.seed, self.workers)
        real = cache.real(self.cases)
        simulated = cache.simulated(data, self.textures)
        real_share = data.real_share if real and simulated else float(bool(real))

        atlas = None if self.start is None else load_model(self.start).atlas
        means = []
        for paths, share in ((simulated[:300], 1 - real_share), (real, real_share)):
            if paths:
                atlas = build_atlas(anatomy, [load(path).labels for path in paths], atlas)
                means += [atlas.labels] * round(20 * share)
        atlas = Atlas(anatomy, mean_labels(means))

        remixed = cache.remixed(data.remixed if real else 0, real, atlas)
        unmixed = real_share * (data.unmixed_share if remixed else 1)
        return Pool(
            atlas, [(simulated, 1 - real_share), (real, unmixed), (remixed, real_share - unmixed)]
        )

    def network(self, name: str, atlas: Atlas) -> Detector | QNetwork:
        settings, agents = getattr(self.recipe, name), len(atlas.agent_planes)
        if name != "agents":
            return Detector(atlas, settings.window(atlas.anatomy), settings.width, name == "fine")
        if len(self.genotype.branches) not in (1, agents):
            raise InputError(
                f"The genotype must have one branch, or one for each of {agents} agents."
            )
        return QNetwork(self.genotype, settings, agents)

    def train_network(self, name: str, pool: Pool) -> None:
        settings, line = getattr(self.recipe, name), NETWORKS.index(name)
        # A continuation must not replay the samples of its start.
        seed = self.recipe.seed * 10 + line + (5 if self.start else 0)
        torch.manual_seed(seed)
        network, rate = self.network(name, pool.atlas), settings.learning_rate
        if self.start is not None:
            load_weights(network, self.start / f"{name}.onnx")
            rate = settings.later_learning_rate
        run = Run(self.out / f"{name}.checkpoint", settings.steps, rate, seed, self.device, line)
        if isinstance(network, Detector):
            train_detector(network, pool, settings, run)
            inputs = {"images": torch.ones(2, 1, *settings.shape)}
        else:
            train_agents(network, pool, settings, run)
            slices = len(network.branches) * HISTORY
            inputs = {
                "slices": torch.ones(2, slices, *settings.shape[1:]),
                "bearings": torch.ones(2, 4 * slices + 1),
            }
        (self.out / "model").mkdir(exist_ok=True)
        export(network, inputs, self.out / "model" / f"{name}.onnx")

    def describe(self, atlas: Atlas) -> Model:
        recipe = self.recipe
        sources = (
            [] if self.start is None else list(load_model(self.start).provenance["training_data"])
        )
        simulation = {
            "kind": "simulated",
            "cases": recipe.data.simulated,
            "credit": "PlaneLocalizer; Apache-2.0",
        }
        real = {"kind": "real", "cases": len(self.cases), "credit": recipe.data.credit}
        textures = {"kind": "texture", "cases": len(self.textures), "credit": recipe.data.credit}
        sources += [s for s in (simulation, real, textures) if s["cases"] and s not in sources]
        seen = sum(source["cases"] for source in sources if source["kind"] == "real")
        return Model(
            folder=self.out / "model",
            atlas=atlas,
            windows={name: getattr(recipe, name).window(atlas.anatomy) for name in NETWORKS},
            schedule=recipe.agents.schedule,
            caveat=f"This model has seen only {seen} real scan{'s' * (seen > 1)}."
            if seen
            else SIMULATED_CAVEAT,
            provenance={
                "genotype": self.genotype.to_json(),
                "search": None,
                "recipe": asdict(recipe),
                "seed": recipe.seed,
                "training_data": sources,
                "errors": {},
            },
        )
