"""Random dialogues with DuRecDial's sizes: 22 facts, 15 turns, and 3,000 characters in use."""

import json
from pathlib import Path

import numpy as np

CHARACTERS = [chr(0x4E00 + index) for index in range(3000)]
_ZIPF = np.cumsum(1 / np.arange(1, len(CHARACTERS) + 1))


def write_dialogues(path: Path, count: int, seed: int = 0) -> None:
    """Write `count` dialogues in DuRecDial's official form."""
    generator = np.random.default_rng(seed)
    with path.open("w", encoding="utf-8") as file:
        for _ in range(count):
            file.write(json.dumps(_dialogue(generator), ensure_ascii=False) + "\n")


def _dialogue(generator: np.random.Generator) -> dict[str, object]:
    pool = _ZIPF.searchsorted(generator.random(2000) * _ZIPF[-1]).tolist()

    def text(mean: int) -> str:
        return "".join(CHARACTERS[pool.pop()] for _ in range(1 + generator.poisson(mean - 1)))

    # Real names recur: DuRecDial has some hundreds of topics.
    star, song = (
        "".join(CHARACTERS[start : start + 4]) for start in generator.integers(600, size=2)
    )
    knowledge = [
        [(star, song)[index % 2], text(2), text(45 if index % 4 == 0 else 6)] for index in range(22)
    ]
    turns = [text(22 if index % 2 else 12) for index in range(15)]
    for index in (3, 7):
        turns[index] = turns[index][:16] + knowledge[index][2]
    for number, index in enumerate((0, 7, 11, 14), 1):
        turns[index] = f"[{number}] {turns[index]}"
    goals = [
        f"[1] 问答 ( User 主动 问 『 {star} 』 )",
        f"[2] 音乐 推荐 ( Bot 主动 推荐 『 {song} 』 )",
        f"[3] 播放 音乐 ( Bot 主动 播放 『 {song} 』 )",
        "[4] 再见",
    ]
    return {
        "goal": " --> ".join(goals),
        "situation": text(18),
        "user_profile": {f"{text(4)}{index}": text(6) for index in range(12)},
        "knowledge": knowledge,
        "conversation": turns,
    }
