"""Trains the agents by double Q-learning, after a warm start on the reward of every action."""

import copy
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor

from PlaneLocalizerLib.actions import ACTIONS, act
from PlaneLocalizerLib.geometry import Array

from .augmentation import Look
from .environment import rewards, start_episode
from .optimization import Optimization, Run
from .pool import Pool
from .q_network import QNetwork
from .recipe import AgentSettings
from .replay import Episodes, Replay

EPISODES_AT_ONCE = 64


def train_agents(network: QNetwork, pool: Pool, settings: AgentSettings, run: Run) -> None:
    optimization = Optimization(network, run)
    rng = np.random.default_rng([run.seed, optimization.done])
    target = copy.deepcopy(network).eval()
    replay, owed = None, 0
    for step in optimization.steps():
        share = step / run.steps
        owed += settings.new_transitions
        while replay is None or owed > 0:
            exploration = float(np.interp(share, [0, 1], settings.exploration))
            episodes = play(rng, network, pool, settings, exploration, run.device)
            owed -= episodes.is_last.size
            if replay is None:
                replay, owed = Replay(settings.replay, episodes), settings.replay // 8
            else:
                replay.add(episodes)

        numbers, arrays = replay.sample(rng, settings.batch, correction=0.4 + 0.6 * share)
        batch = SimpleNamespace(
            **{k: torch.from_numpy(v).to(run.device) for k, v in arrays._asdict().items()}
        )
        q_values = network(batch.slices.float(), batch.bearings)
        if share < settings.warm_share:
            errors = (q_values - batch.rewards).square().mean(dim=(1, 2))
            losses, shown = errors, {"reward_error": errors.mean()}
        else:
            if (step - int(np.ceil(settings.warm_share * run.steps))) % settings.target_every == 0:
                target.load_state_dict(network.state_dict())
            with torch.no_grad():
                after = batch.next_slices.float(), batch.next_bearings
                future = double_q_value(network(*after), target(*after))
            future *= settings.discount * ~batch.is_last[:, None]
            taken = (batch.rewards - q_values).gather(2, batch.actions[..., None])[..., 0]
            errors = (taken + future).square().mean(dim=1)  # Equation 2.
            # Rewards say how the actions differ, whatever the state is worth.
            guided = (q_values - batch.rewards).var(dim=2, correction=0).mean(dim=1)
            losses = errors + settings.guidance * guided
            shown = {"reward_error": guided.mean(), "td_error": errors.mean()}
        optimization.descend((batch.weights * losses).mean() * 10, **shown)
        replay.update(numbers, errors.detach().sqrt().cpu().numpy())


def double_q_value(online: Tensor, target: Tensor) -> Tensor:
    """The target network's value of the action that the online network prefers."""
    return target.gather(2, online.argmax(dim=2, keepdim=True))[..., 0]


@torch.no_grad()
def play(
    rng: np.random.Generator,
    network: QNetwork,
    pool: Pool,
    settings: AgentSettings,
    exploration: float,
    device: str,
) -> Episodes:
    """Run ε-greedy episodes side by side."""
    count = min(EPISODES_AT_ONCE, settings.batch)
    walkers, truths, starts = zip(
        *(start_episode(rng, pool, settings) for _ in range(count)), strict=True
    )
    truth, schedule = np.array(truths), settings.schedule
    seen, bearings, taken, earned, is_last = [], [], [], [], []
    for time in range(settings.episode_steps + 1):
        steps = np.array(starts) + time
        step_deg = schedule.step_deg(steps)
        states = [walker.state(size) for walker, size in zip(walkers, step_deg, strict=True)]
        state = [np.array(part) for part in zip(*states, strict=True)]
        seen.append(state[0][:, -truth.shape[1] :])
        bearings.append(state[1])
        if time == settings.episode_steps:
            break
        greedy = network(*(torch.from_numpy(part).to(device) for part in state)).argmax(dim=2)
        explores = rng.random(greedy.shape) < exploration
        actions = np.where(explores, rng.integers(len(ACTIONS), size=greedy.shape), greedy.cpu())
        parameters = np.array([walker.parameters for walker in walkers])
        taken.append(actions)
        earned.append(rewards(parameters, truth, step_deg, settings.reward).astype(np.float32))
        is_last.append(steps >= schedule.steps - 1)
        for walker, moved in zip(walkers, act(parameters, actions, step_deg[:, None]), strict=True):
            walker.move_to(moved)
    slices = np.array([_stored(rng, episode) for episode in np.stack(seen, axis=1)])
    return Episodes(
        slices, *(np.stack(part, axis=1) for part in (bearings, taken, earned, is_last))
    )


def _stored(rng: np.random.Generator, slices: Array) -> Array:
    """An episode's slices as bytes, all in one random look."""
    slices = Look(rng, slices.shape[-2:])(slices)
    return (slices * (255 / slices.max()) + 0.5).astype(np.uint8)
