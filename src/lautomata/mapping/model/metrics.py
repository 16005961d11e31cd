"""The built-in metrics of a schedule, by name and by number. Reading a problem or a trade needs no more of them."""

METRICS = ("makespan", "energy", "money", "communication", "imbalance", "lateness", "moves")
MAKESPAN, ENERGY, MONEY, COMMUNICATION, IMBALANCE, LATENESS, MOVES = range(len(METRICS))
BUILT_IN = len(METRICS)
SCHEDULE_METRICS = METRICS[:MOVES]
"""Those that need no earlier schedule to compare with."""

ROUNDING = 1e-9
"""A limit that is passed by a smaller share is kept."""
