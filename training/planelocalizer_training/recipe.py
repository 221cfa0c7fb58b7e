"""The settings of a training run, read from a TOML file."""

import tomllib
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from PlaneLocalizerLib.actions import Schedule
from PlaneLocalizerLib.anatomy import Anatomy
from PlaneLocalizerLib.errors import InputError
from PlaneLocalizerLib.json_files import reading
from PlaneLocalizerLib.scan import Window

_PACKAGE = Path(__file__).resolve().parent
# A wheel has the folder inside the package; a checkout has it beside.
RECIPES = (_PACKAGE if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent) / "recipes"


@dataclass(frozen=True)
class DataSettings:
    simulated: int = 0
    """The number of simulated cases."""
    wild_share: float = 0.0
    """The share of them whose look is randomized past what is realistic."""
    textured_share: float = 0.0
    """The share of them that borrows the texture of the scans of --textures."""
    remixed: int = 0
    """The number of remixes made from the cases of --data."""
    real_share: float = 0.5
    """The share of the samples, and of the atlas, that comes from real cases and their remixes."""
    unmixed_share: float = 0.15
    """The share of those samples that shows a real case as it is."""
    credit: str = ""
    """The source and licence of the real scans, for model.json."""


@dataclass(frozen=True)
class StageSettings:
    shape: list[int] = field(default_factory=lambda: [40, 40, 40])
    """The window's size in voxels. An agent's is 1 x rows x columns."""
    span: float = 3.0
    """The window's longest side, as a multiple of the organ's longest radius."""
    width: int = 16
    """Channels of the first layer."""
    pretraining_steps: int = 0
    """Steps on simulated cases alone, before `steps`. --from takes their place."""
    steps: int = 1000
    batch: int = 16
    learning_rate: float = 4e-3
    later_learning_rate: float = 2e-3
    """The rate when the weights do not start from scratch."""
    misalignment: float = 1.0
    """For the fine detector: a factor on the errors of pose that it learns to undo."""
    astray_share: float = 0.0
    """For the fine detector, after any pretraining: the share of views that are badly turned or
    miss the organ, which it learns to disown."""

    def window(self, anatomy: Anatomy) -> Window:
        return Window(self.shape, self.span * anatomy.size_mm / max(self.shape))


@dataclass(frozen=True)
class AgentSettings(StageSettings):
    shape: list[int] = field(default_factory=lambda: [1, 64, 64])
    schedule: Schedule = field(default_factory=Schedule)
    stem_reductions: int = 2
    shared_cells: str = "NR"
    """The cells of the shared trunk: N is a normal cell and R a reduction cell."""
    branch_cells: str = "R"
    hidden: int = 64
    """The size of the recurrent module's state."""
    warm_share: float = 0.7
    """The share of the steps that only regress every action's reward, before Q-learning."""
    guidance: float = 1.0
    """The weight that this regression keeps during Q-learning."""
    reward: str = "gain"
    """ "sign" is the paper's equation 1; "gain" is the fall in distance over the step's size."""
    discount: float = 0.5
    exploration: list[float] = field(default_factory=lambda: [0.4, 0.05])
    target_every: int = 200
    replay: int = 15000
    episode_steps: int = 6
    """An episode is this many steps, from anywhere in the schedule."""
    new_transitions: int = 24
    """Transitions collected for each training step."""
    start_deg: float = 25.0
    """The largest spread of the starts round the atlas's planes."""
    frame_deg: float = 3.0
    """The typical error, about each axis, of the frame that the agents are given."""


@dataclass(frozen=True)
class Recipe:
    anatomy: str
    seed: int = 0
    genotype: str = "compact.json"
    """A file beside the recipe, or among the shipped recipes."""
    data: DataSettings = field(default_factory=DataSettings)
    coarse: StageSettings = field(default_factory=StageSettings)
    fine: StageSettings = field(default_factory=StageSettings)
    agents: AgentSettings = field(default_factory=AgentSettings)


def recipe_file(name_or_file: str | Path) -> Path:
    shipped = sorted(path.stem for path in RECIPES.glob("*.toml"))
    if Path(name_or_file).is_file():
        return Path(name_or_file)
    if (name := str(name_or_file).removesuffix(".toml")) in shipped:
        return RECIPES / f"{name}.toml"
    raise InputError(
        f"Unknown recipe '{name_or_file}'. Give a file or one of {', '.join(shipped)}."
    )


def read_recipe(path: Path) -> Recipe:
    with reading(path, "a recipe"):
        recipe: Recipe = _build(Recipe, tomllib.loads(path.read_text(encoding="utf-8-sig")), "")
    if recipe.agents.reward not in ("sign", "gain"):
        raise InputError(f"agents.reward must be 'sign' or 'gain', not '{recipe.agents.reward}'.")
    return recipe


def _build(settings: Any, table: Any, prefix: str) -> Any:
    kinds, values = get_type_hints(settings), {}
    for key, value in table.items():
        if key not in kinds:
            known = ", ".join(entry.name for entry in fields(settings))
            raise InputError(f"Unknown recipe key '{prefix}{key}'. Known here: {known}.")
        kind = dict if is_dataclass(kinds[key]) else get_origin(kinds[key]) or kinds[key]
        if not isinstance(value, (int, float) if kind is float else kind):
            raise InputError(f"The recipe key '{prefix}{key}' must be of type {kind.__name__}.")
        values[key] = _build(kinds[key], value, f"{prefix}{key}.") if kind is dict else value
    return settings(**values)
