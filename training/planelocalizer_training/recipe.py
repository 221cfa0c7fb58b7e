"""The settings of a training run, read from a TOML file."""

import json
import math
import re
import tomllib
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    with_config,
)

from PlaneLocalizerLib.agents.actions import Schedule
from PlaneLocalizerLib.alignment.pose import CELL
from PlaneLocalizerLib.anatomy.description import Anatomy
from PlaneLocalizerLib.image.grid import SamplingGrid
from PlaneLocalizerLib.model.model import Model
from PlaneLocalizerLib.support.errors import InputError
from PlaneLocalizerLib.support.json_files import reading

_PACKAGE = Path(__file__).resolve().parent
# A wheel has the folder inside the package; a checkout has it beside.
RECIPES = (_PACKAGE if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent) / "recipes"


def _all_positive(schedule: Schedule) -> Schedule:
    for key, value in asdict(schedule).items():
        if not isinstance(value, bool) and not value > 0:
            raise ValueError(f"must have '{key}' above 0")
    return schedule


def _one_slice(shape: list[int]) -> list[int]:
    if shape[0] != 1:
        raise ValueError("must begin with 1")
    return shape


Fraction = Annotated[float, Field(ge=0, le=1)]
Cells = Annotated[str, Field(pattern="^[NR]*$")]
_TWO, _THREE = Field(min_length=2, max_length=2), Field(min_length=3, max_length=3)


@dataclass(frozen=True)
class DataSettings:
    simulated: NonNegativeInt = 0
    """The number of simulated cases."""
    kinds: dict[str, PositiveInt] = field(default_factory=dict)
    """How often each of the simulator's kinds comes among them, as in {normal = 2, septate = 1}.
    Without it they come as the simulator draws them. A calibration uses the same mix."""
    wild_share: Fraction = 0.0
    """The fraction of them with domain randomization: an appearance past what is realistic."""
    partial_share: Fraction = 0.0
    """The fraction of them that are partial sweeps, which miss up to half of the organ."""
    textured_share: Fraction = 0.0
    """The fraction of them that borrows the texture of the scans of --textures."""
    strangers: NonNegativeInt = 0
    """Simulated cases of other anatomies: the fine detector's out-of-distribution negatives."""
    remixed: NonNegativeInt = 0
    """The number of remixes made from the cases of --data."""
    real_share: Fraction = 0.5
    """The fraction of the samples, and of the atlas, that comes from real cases and remixes."""
    unmixed_share: Fraction = 0.15
    """The fraction of those samples that shows a real case as it is."""
    held_out_share: Fraction = 0.0
    """The fraction of the patients that `train` keeps back and reports its errors on, unless
    cases.csv names a test split."""
    validation: NonNegativeInt = 32
    """Further simulated cases to validate on, where no real ones are set aside for it."""
    test: NonNegativeInt = 100
    """The same, for a study's test, and for the calibration with which `train` ends."""
    voxels_per_radius: Annotated[list[PositiveFloat], Field(min_length=1)] = field(
        default_factory=lambda: [34, 43]
    )
    """The range of resolutions at which cases are kept, along the organ's longest radius."""
    credit: str = ""
    """The source and licence of the real scans, for model.json."""

    def draw_kind(self, rng: np.random.Generator) -> str | None:
        """None leaves the choice to the simulator."""
        return str(rng.choice([*Counter(self.kinds).elements()])) if self.kinds else None


@dataclass(frozen=True)
class StageSettings:
    shape: Annotated[list[PositiveInt], _THREE] = field(default_factory=lambda: [40, 40, 40])
    """The sampling grid's size in voxels. An agent's is 1 x rows x columns."""
    span: PositiveFloat = 3.0
    """The sampling grid's longest side, as a multiple of the organ's longest radius."""
    width: PositiveInt = 16
    """Channels of the first layer."""
    pretraining_steps: NonNegativeInt = 0
    """Steps on simulated cases alone, before `steps`. --from takes their place."""
    steps: NonNegativeInt = 1000
    batch: PositiveInt = 16
    """For each process."""
    optimizer: Literal["muon", "adam"] = "muon"
    """Muon's rate warms up and decays. Adam's is constant, as in the paper."""
    learning_rate: NonNegativeFloat = 4e-3
    later_learning_rate: NonNegativeFloat = 2e-3
    """The rate when the weights do not start from scratch."""

    def grid(self, anatomy: Anatomy) -> SamplingGrid:
        return SamplingGrid(self.shape, self.span * anatomy.size_mm / max(self.shape))


@dataclass(frozen=True)
class DetectorSettings(StageSettings):
    shape: Annotated[list[Annotated[PositiveInt, Field(multiple_of=CELL)]], _THREE] = field(
        default_factory=lambda: [40, 40, 40]
    )
    batch: Annotated[int, Field(ge=2)] = 16
    misalignment: NonNegativeFloat = 1.0
    """For the fine detector: a factor on the errors of pose that it learns to undo."""
    rolled_share: Fraction = 0.0
    """For the fine detector: the fraction of views that are also rolled by up to a quarter turn
    about the anatomy's roll axis. They teach it to expect a large error where the roll is open."""
    astray_share: Fraction = 0.0
    """For the fine detector: the fraction of misaligned negatives. These views are badly turned
    or miss the organ, and it learns to reject them."""
    hard_stranger_share: Fraction = 0.0
    """Likewise, the fraction of hard out-of-distribution negatives: another anatomy or noise,
    where it is most like the organ."""


@dataclass(frozen=True)
class AgentSettings(StageSettings):
    shape: Annotated[list[PositiveInt], _THREE, AfterValidator(_one_slice)] = field(
        default_factory=lambda: [1, 64, 64]
    )
    span: PositiveFloat = 2.25
    width: PositiveInt = 8
    batch: PositiveInt = 48
    schedule: Annotated[Schedule, AfterValidator(_all_positive)] = field(default_factory=Schedule)

    backbone: Literal["cells", "resnet18"] = "cells"
    stem_reductions: NonNegativeInt = 1
    shared_cells: Cells = "NRNRNRNN"
    """The cells of the shared trunk: N is a normal cell and R a reduction cell."""
    branch_cells: Cells = "NRNN"
    resnet_width: PositiveInt = 64
    separate: bool = False
    """Whether each agent has a network of its own, which sees only its own slices (SARL)."""
    collaboration: Literal["cell", "lstm", "none"] = "cell"
    """What calibrates the Q-values: the genotype's recurrent cell, a BiLSTM, or nothing."""
    hidden: PositiveInt = 64
    """The size of the recurrent module's state."""
    bearings: bool = True
    """Whether the agents get pose features: their planes' deviations from the atlas, and the
    step's size."""

    warm_share: Fraction = 0.7
    """The fraction of the steps that only regress every action's reward, before Q-learning."""
    guidance: NonNegativeFloat = 1.0
    """The weight that this regression keeps during Q-learning."""
    reward: Literal["gain", "sign"] = "gain"
    """The fall in distance over the step's size, or its sign, as in the paper's equation 1."""
    discount: Fraction = 0.5
    exploration: Annotated[list[Fraction], _TWO] = field(default_factory=lambda: [0.4, 0.05])
    """The chance of a random action, at the start and at the end."""
    target_every: PositiveInt = 200
    replay: PositiveInt = 15000
    episode_steps: PositiveInt = 6
    """An episode is this many steps, from anywhere in the schedule."""
    new_transitions: PositiveInt = 24
    """Transitions collected for each training step."""
    validations: NonNegativeInt = 10
    """How often in a run the reward of whole rollouts on the validation cases is measured.
    REINFORCE also ends its search by validating this many genotypes."""
    validation_episodes: PositiveInt = 32

    start_round: Literal["atlas", "truth"] = "atlas"
    """The planes round which episodes start. With pose features, the true ones give the answer
    away."""
    start_deg: NonNegativeFloat = 25.0
    """The largest spread of the starts round the atlas's planes, or their reach round the truth."""
    aligned: bool = True
    """Without alignment, which only a study can try, the atlas's axes are the volume's own."""
    frame_deg: NonNegativeFloat = 3.0
    """The typical error, about each axis, of the alignment that the agents are given."""

    @property
    def warm_steps(self) -> int:
        return math.ceil(self.warm_share * self.steps)


@dataclass(frozen=True)
class SearchSettings:
    strategy: Literal["reinforce", "random", "gdas", "darts"] = "reinforce"
    """How the architecture learns: by the score-function estimator, not at all (random search at
    the same cost), or in one of the paper's two ways."""
    recurrent: bool = True
    """Whether the recurrent cell is searched too. If not, the search runs without one."""
    steps: NonNegativeInt = 1000
    """Each is one step of the weights and one of the architecture."""
    batch: PositiveInt = 24
    learning_rate: NonNegativeFloat = 0.02
    """The architecture's. The weights learn as in [agents]."""
    temperature: Annotated[list[PositiveFloat], _TWO] = field(default_factory=lambda: [10, 0.1])
    """Of GDAS's Gumbel softmax, at the start and at the end."""
    samples: Annotated[int, Field(ge=2)] = 4
    """The genotypes that REINFORCE compares on each batch."""
    latency_weight: NonNegativeFloat = 0.0
    """A genotype that is 1% slower must be better by this many percent. GDAS and DARTS have no
    such weight."""

    @property
    def is_differentiable(self) -> bool:
        """Whether it is one of the paper's strategies, which backpropagate to the architecture."""
        return self.strategy in ("gdas", "darts")


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
@dataclass(frozen=True)
class Recipe:
    """A file may start with `extends = "OTHER"`, and then only lists how it differs from that.

    `extends = "model"` stands for the recipe of the model that --from names.
    """

    anatomy: str
    seed: NonNegativeInt = 0
    genotype: str = "genotypes/compact.json"
    """A file beside the recipe or the shipped ones; or "search", to search first; or "random"."""
    localizer: Literal["agents", "regression", "registration", "pose"] = "agents"
    """What finds the planes after the alignment. Only a study can try the last three."""
    adjusts_planes: bool = False
    """Whether the measuring networks may move the model's planes, as they do the uterus's T. They
    follow the planes' definitions, so leave it off where your own labels should decide."""
    data: DataSettings = field(default_factory=DataSettings)
    coarse: DetectorSettings = field(default_factory=DetectorSettings)
    fine: DetectorSettings = field(default_factory=DetectorSettings)
    agents: AgentSettings = field(default_factory=AgentSettings)
    search: SearchSettings = field(default_factory=SearchSettings)


def recipe_file(
    name_or_file: str | Path, folder: Path = Path(), shipped_in: Path = RECIPES
) -> Path:
    shipped = sorted(path.stem for path in shipped_in.glob("*.toml"))
    if (folder / name_or_file).is_file():
        return folder / name_or_file
    if (name := str(name_or_file).removesuffix(".toml")) in shipped:
        return shipped_in / f"{name}.toml"
    raise InputError(
        f"Unknown recipe '{name_or_file}'. Give a file or one of {', '.join(shipped)}."
    )


def read_table(path: Path) -> dict[str, Any]:
    with reading(path, "a recipe"):
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def read_recipe(
    path: Path,
    start: Model | None = None,
    defaults: Recipe | None = None,
    extended_by: tuple[Path, ...] = (),
) -> Recipe:
    if path.resolve() in extended_by:
        raise InputError(f"The recipe {path} extends itself.")
    table = read_table(path)
    base, other = defaults or Recipe(anatomy=""), table.pop("extends", None)
    if other == "model":
        if start is None:
            raise InputError(f"The recipe {path.stem} needs a model to start from: give --from.")
        base = stored_recipe(start.provenance["recipe"])
    elif other is not None:
        other = recipe_file(str(other), path.parent)
        base = read_recipe(other, start, defaults, (*extended_by, path.resolve()))
    recipe = changed(base, table)
    if (path.parent / recipe.anatomy).is_file():
        recipe = replace(recipe, anatomy=str(path.parent / recipe.anatomy))
    if not recipe.anatomy:
        raise InputError(f"The recipe {path} lacks the key 'anatomy'.")
    return recipe


def changed(recipe: Recipe, table: dict[str, Any]) -> Recipe:
    """The recipe with a table's values in place of its own."""
    # As JSON, tables may stand for settings while nothing else is converted, such as "3" to 3.
    text = json.dumps(_merged(asdict(recipe), table), default=str)
    try:
        return TypeAdapter(Recipe).validate_json(text, strict=True)
    except ValidationError as errors:
        error = errors.errors()[0]
    path = [part for part in error["loc"] if isinstance(part, str)]
    key, rule = ".".join(path), re.sub(r"^\w+ should|^Value error, must", "must", error["msg"])
    if error["type"] == "unexpected_keyword_argument":
        known = asdict(reduce(getattr, path[:-1], recipe))
        raise InputError(f"Unknown recipe key '{key}'. Known here: {', '.join(known)}.")
    if len(path) < len(error["loc"]):
        rule = f"must be a list of numbers, and each {rule}"
    raise InputError(f"The recipe key '{key}' {rule}, not {error['input']!r}.")


def stored_recipe(fields: dict[str, Any]) -> Recipe:
    """That of a run or a model. Keys that were added since take their defaults."""
    return changed(Recipe(anatomy=""), fields)


def _merged(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {key: _merged(base.get(key), value) for key, value in change.items()}
