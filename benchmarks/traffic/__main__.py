"""Plays the traffic suite. From the benchmarks folder: python -m traffic --help"""

import argparse
from pathlib import Path

import numpy as np

from traffic.games import SITUATIONS, Game
from traffic.levels import Level, read_moving_ai
from traffic.peer import play_rvo2
from traffic.scenes import SCENES, across_level, play

LARGEST_LEVEL = 256  # Cells a side. The judge's own searches would take too long on more.
WITH_PEER = ("corner", "hairpin", "crossing", "crossing_to_points")
COLUMNS = (
    "Situation | Games | Orders | Failed | Never ended | False ARRIVED | Broken limits "
    "| Median time | Worst time | Stops | Reversals | Median overlap | Worst overlap"
)


def real_levels(options):
    levels = sorted(options.maps.glob("*.map")) if options.maps else []
    return [each for each in levels if max(read_moving_ai(each).shape) <= LARGEST_LEVEL]


def games(options):
    levels = real_levels(options)
    for situation in options.situations:
        for seed in range(options.seed, options.seed + options.games):
            if situation != "real_level":
                yield Game(situation, seed)
            elif levels:
                yield Game(situation, seed, levels[seed % len(levels)])


def row(name, outcomes):
    orders, seconds = (
        sum(getattr(each, name) for each in outcomes) for name in ("orders", "unit_seconds")
    )
    overlaps = [each.overlaps for each in outcomes if each.game.rate >= 30] or [[0]]
    cells = [
        name,
        len(outcomes),
        f"{orders:,}",
        sum(len(each.failed) for each in outcomes),
        sum(len(each.unfinished) for each in outcomes),
        sum(len(each.false_arrivals) for each in outcomes),
        sum(each.broken_limits + each.in_walls for each in outcomes),
        f"{np.median([each.slowness for each in outcomes]):.1f}x",
        f"{max(each.slowness for each in outcomes):.1f}x",
        f"{sum(each.stops for each in outcomes) / seconds:.2f}",
        f"{sum(each.reversals for each in outcomes) / seconds:.2f}",
        f"{max(map(np.median, overlaps)):.1%}",
        f"{max(map(max, overlaps)):.0%}",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def show_scenes(seeds):
    figures = "Seconds | Stops | Reversals | Overlap"
    print(f"| Scene | {figures} | RVO2: {figures} |")
    print("| --- " * 9 + "|")
    for name in SCENES:
        cells = [name]
        for player in [play, play_rvo2][: 1 + (name in WITH_PEER)]:
            runs = [player(name, seed) for seed in seeds]
            means = np.mean([(each.seconds, each.stops, each.reversals) for each in runs], axis=0)
            cells += [*map(format, means, (".1f", ".1f", ".2f"))]
            cells.append(f"{max(each.overlap for each in runs):.0%}")
        print("| " + " | ".join(cells) + " |", flush=True)


def plot(outcomes, file):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(2, 2, figsize=(20, 13), layout="tight")
    for outcome, plane in zip(outcomes, axes.flat, strict=False):
        game, trail = outcome.game, np.array(outcome.trail)
        width, height = game.level.size
        plane.imshow(
            game.level.blocked, cmap="Greys", origin="lower", extent=(0, width, 0, height), vmax=2
        )
        wrong = outcome.failed + outcome.unfinished + outcome.false_arrivals
        for place, (unit, radius) in enumerate(game.radii.items()):
            colour = "red" if unit in wrong else "tab:blue"
            plane.plot(*trail[:, place].T, color=colour, linewidth=0.4, alpha=0.5)
            plane.add_patch(pyplot.Circle(trail[-1, place], radius, color=colour))
        plane.set(title=f"{game}: {outcome.seconds:.0f} s")
        plane.set(xlim=(trail[..., 0].min() - 3, trail[..., 0].max() + 3))
        plane.set(ylim=(trail[..., 1].min() - 3, trail[..., 1].max() + 3))
    figure.savefig(file, dpi=80)


def main():
    parser = argparse.ArgumentParser(description="Play the traffic suite.")
    parser.add_argument("--situations", nargs="+", choices=SITUATIONS, default=list(SITUATIONS))
    parser.add_argument("--games", type=int, default=24, help="of each situation")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--maps", type=Path, help="a folder of Moving AI maps, for real_level")
    parser.add_argument("--plot", type=Path, help="a picture of the four worst; needs matplotlib")
    parser.add_argument("--scenes", action="store_true", help="play the small scenes instead")
    options, outcomes, worst = parser.parse_args(), [], []
    if options.scenes:
        show_scenes(seeds := range(options.seed, options.seed + options.games))
        levels = [Level(read_moving_ai(each)) for each in real_levels(options)]
        if ratios := [across_level(level, seed) for level in levels for seed in seeds]:
            print(
                f"60 across a level: {np.mean(ratios):.2f}x a lone unit; worst {max(ratios):.2f}x"
            )
        return
    for game in games(options):
        outcome = game.play()
        outcome.slowness = outcome.seconds / game.lone_seconds()
        outcomes.append(outcome)
        overlap = max(outcome.overlaps) * (game.rate >= 30)
        if outcome.faults or overlap > 0.2:
            counts = map(len, (outcome.failed, outcome.unfinished, outcome.false_arrivals))
            verdict = "{} failed, {} unfinished, {} false arrivals".format(*counts)
            print(f"{game}: {verdict}, overlap {overlap:.0%}, {outcome.seconds:.0f} s", flush=True)
        worst = sorted([*worst, outcome], key=lambda each: (-each.faults, -each.seconds))
        for each in worst[4:]:
            each.trail = []
        del worst[4:]
    print(f"| {COLUMNS} |")
    print("| --- " * 13 + "|")
    for situation in dict.fromkeys(each.game.situation for each in outcomes):
        print(row(situation, [each for each in outcomes if each.game.situation == situation]))
    print(row("all", outcomes))
    if options.plot:
        plot(worst, options.plot)


if __name__ == "__main__":
    main()
