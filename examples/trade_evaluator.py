"""Stands in for a simulator: reads a design on standard input, and prints its metrics. The model is invented.

lautomata trade examples/server.toml --evaluator "python examples/trade_evaluator.py" --log server.jsonl
"""

import json
import sys

design = json.load(sys.stdin)["design"]
workers, cache = int(design["workers"]), int(design["cache"])
if design["codec"] == "zstd" and workers == 1:
    sys.exit("zstd needs a second worker")
work, size = {"plain": (1.0, 1.0), "lz4": (1.1, 0.6), "zstd": (1.5, 0.35)}[design["codec"]]
misses = 1 / (1 + cache / size / 128)
print(json.dumps({"latency": 8 * work / workers + 20 * misses, "memory": 90 * workers + cache}))
