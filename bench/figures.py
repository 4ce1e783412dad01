"""Interleaved rounds, and how they are shown."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Speed:
    rate: float
    p99_ms: float


@dataclass(frozen=True)
class Plan:
    rounds: int
    seconds: int
    stored_orders: int
    databases: list[str]


def show(label: str, text: str) -> None:
    print(f"  {label:<34}{text}", flush=True)


def show_speed(label: str, speed: Speed) -> None:
    show(label, f"{speed.rate:>9,.0f} a second, p99 {speed.p99_ms:.1f} ms")


def interleave(plan: Plan, runs: dict[str, Callable[[], Speed]]) -> dict[str, list[Speed]]:
    speeds: dict[str, list[Speed]] = {name: [] for name in runs}
    for number in range(plan.rounds):
        # Taking turns to go first cancels a drift in the machine's speed.
        for name in list(runs)[::-1 if number % 2 else 1]:
            speeds[name].append(runs[name]())
    for name, rounds in speeds.items():
        show_speed(name, Speed(median(speed.rate for speed in rounds),
                               median(speed.p99_ms for speed in rounds)))
    return speeds


def show_ratio(label: str, above: list[Speed], below: list[Speed]) -> None:
    ratios = sorted(top.rate / bottom.rate for top, bottom in zip(above, below))
    show(label, f"{median(ratios):>8.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})")
