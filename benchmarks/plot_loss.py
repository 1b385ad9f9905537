"""Draw the word flow's loss against time, a panel for each log.jsonl."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

STYLES = {
    "train": {"color": "#8aa7c7", "linewidth": 1},
    "dev": {"color": "#c2462f", "marker": "o", "markersize": 4},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, nargs="+", help="each is titled by its folder's name")
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    figure = Figure(figsize=(4.5 * len(given.logs), 3.2), layout="constrained")
    for index, path in enumerate(given.logs, 1):
        entries = [json.loads(line) for line in path.read_text().splitlines()]
        axes = figure.add_subplot(1, len(given.logs), index)
        for split, style in STYLES.items():
            points = [
                (e["seconds"] / 60, e["losses"]["word"]) for e in entries if e["split"] == split
            ]
            axes.plot(*zip(*points, strict=True), label=split, **style)
        axes.set(title=path.parent.name, xlabel="minutes", ylabel="nats a reply token", ylim=(0, 4))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(given.out, dpi=110)


if __name__ == "__main__":
    main()
