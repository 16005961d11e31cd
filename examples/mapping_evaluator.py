"""An external evaluator: a stand-in for a real system whose task times nobody knows.

lautomata map radar --evaluator "python examples/mapping_evaluator.py" --evaluations 200
"""

import json
import random
import sys
from collections import Counter

mapping = json.load(sys.stdin)["mapping"]
# Each pair of task and machine has its own hidden mean time, and every run adds 10% noise.
times = {
    task: random.Random(task + machine).uniform(1, 10) * random.uniform(0.9, 1.1) for task, machine in mapping.items()
}
load = Counter()
for task, machine in mapping.items():
    load[machine] += times[task]
json.dump({"cost": max(load.values())}, sys.stdout)
