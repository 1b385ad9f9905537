"""Reply times of a running server, for one client and for sixteen, and whether replies agree."""

import argparse
import itertools
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from dialogue_kit.console import print_result
from dialogue_kit.files import read_lines

CLIENTS = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="such as http://127.0.0.1:8000")
    parser.add_argument("file", type=Path, help="the requests' bodies, one a line")
    parser.add_argument("--route", choices=["/replies", "/chat"], default="/replies")
    parser.add_argument("--limit", type=int, default=64, help="how many (default: 64)")
    given = parser.parse_args()
    lines = [line for _, line in itertools.islice(read_lines(given.file), given.limit)]

    with httpx.Client(base_url=given.url, timeout=None, trust_env=False) as client:

        def ask(line: str) -> tuple[object, float]:
            started = time.perf_counter()
            response = client.post(given.route, content=line).raise_for_status()
            return response.json(), time.perf_counter() - started

        ask(lines[0])
        result, replies = {"requests": len(lines)}, []
        # The crowd goes first, so that it gains nothing from what the server remembers.
        for name, clients in (("together", CLIENTS), ("alone", 1)):
            started = time.perf_counter()
            with ThreadPoolExecutor(clients) as threads:
                texts, seconds = zip(*threads.map(ask, lines), strict=True)
            replies.append(texts)
            result[name] = {
                "requests_per_second": len(lines) / (time.perf_counter() - started),
                "median_seconds": statistics.median(seconds),
                "longest_seconds": max(seconds),
            }
    result["same_replies"] = sum(one == other for one, other in zip(*replies, strict=True))
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
