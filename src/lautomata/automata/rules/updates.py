"""The compiled step of each built-in rule. `rule` describes the signature that they share, and fills `parameters`."""

from lautomata._core.compiling import Floats, inlined, kernel
from lautomata._core.random import key_from, odds_at, uniform_at
from lautomata.automata.moves import linear, reward

# Places in `parameters`.
A, B, FLOOR, DEPTH, TRIES, FORGET, VARIANT = range(7)
# The bits of VARIANT for pursuit, and its values for the classic machines.
DISCRETE, ON_REWARD = 1, 2
TSETLIN, KRINSKY, KRYLOV = range(3)
# Left to decay, a probability sticks among the subnormal numbers, where arithmetic is many times slower.
LEAST_FLOOR = 1e-200


@kernel(inline=True)
def reward_penalty(p: Floats, action: int, beta: float, uniform: float, parameters: Floats, memory: Floats) -> None:
    """R(a) on a reward and P(b) on a penalty, or with VARIANT the thesis's penalty step."""
    linear(p, action, beta, parameters[A], parameters[B], parameters[FLOOR], parameters[VARIANT] > 0.0)
    if p[action] < 0.0:  # `linear` clamps too, but without this the packet loop compiles to 2% more instructions
        p[action] = 0.0


@kernel(inline=True)
def reward_reward(p: Floats, action: int, beta: float, uniform: float, parameters: Floats, memory: Floats) -> None:
    """R(a) on a reward and R(b) on a penalty."""
    reward(p, action, parameters[A] * (1.0 - beta) + parameters[B] * beta, parameters[FLOOR])


@kernel(inline=True)
def penalty_penalty(p: Floats, action: int, beta: float, uniform: float, parameters: Floats, memory: Floats) -> None:
    """P(a) on a reward and P(b) on a penalty."""
    linear(p, action, 1.0, 0.0, parameters[A] * (1.0 - beta) + parameters[B] * beta, parameters[FLOOR], False)


@kernel(inline=True)
def nonlinear(p: Floats, action: int, beta: float, uniform: float, parameters: Floats, memory: Floats) -> None:
    """R(a p_i) on a reward, or with VARIANT the hybrid's R(a), and R(-b p_i) on a penalty."""
    gain = parameters[A] if parameters[VARIANT] > 0.0 else parameters[A] * p[action]
    reward(p, action, gain * (1.0 - beta) - parameters[B] * p[action] * beta, parameters[FLOOR])


@kernel(inline=True)
def discretised(p: Floats, action: int, beta: float, uniform: float, parameters: Floats, memory: Floats) -> None:
    """A whole step of size a, with probability 1 - beta."""
    if uniform >= beta:
        _discrete_reward(p, action, parameters[A], parameters[FLOOR])


@kernel(inline=True)
def pursuit(p: Floats, action: int, beta: float, uniform: float, parameters: Floats, memory: Floats) -> None:
    """Move toward the action of least mean response. `memory` holds each action's count and mean."""
    memory[2 * action] += 1.0
    weight = max(1.0 / memory[2 * action], parameters[FORGET])
    memory[2 * action + 1] += weight * (beta - memory[2 * action + 1])
    key, best, least, ties, tried = key_from(uniform), action, 2.0, 0, 0.0
    for other in range(len(p)):
        count, mean = memory[2 * other], memory[2 * other + 1]
        tried += count
        if count > 0.0 and mean <= least:
            ties = ties + 1 if mean == least else 1
            if ties == 1 or uniform_at(key, other + 1) * ties < 1.0:
                best, least = other, mean
    variant = int(parameters[VARIANT])
    if tried <= parameters[TRIES] * len(p) or (variant & ON_REWARD and uniform < beta):
        return
    if variant & DISCRETE:
        _discrete_reward(p, best, parameters[A], parameters[FLOOR])
    else:
        reward(p, best, parameters[A], parameters[FLOOR])


@kernel(inline=True)
def bayesian(p: Floats, action: int, beta: float, uniform: float, parameters: Floats, memory: Floats) -> None:
    """Draw from each action's Beta posterior, and take the largest next. `memory` holds rewards and penalties."""
    for place in range(2 * len(p)):
        memory[place] *= 1.0 - parameters[FORGET]
    memory[2 * action] += 1.0 - beta
    memory[2 * action + 1] += beta
    key, position, best, largest = key_from(uniform), 1, 0, -1.0
    for other in range(len(p)):
        odds, position = odds_at(key, position, 1.0 + memory[2 * other], 1.0 + memory[2 * other + 1])
        if odds > largest:
            best, largest = other, odds
    _commit(p, best)


@kernel(inline=True)
def classic(p: Floats, action: int, beta: float, uniform: float, parameters: Floats, memory: Floats) -> None:
    """Tsetlin's, Krinsky's or Krylov's machine. `memory` holds how far inside its boundary each action stands."""
    kind, deepest = parameters[VARIANT], parameters[DEPTH] - 1.0
    if uniform >= (beta / 2.0 if kind == KRYLOV else beta):
        memory[action] = deepest if kind == KRINSKY else min(memory[action] + 1.0, deepest)
    elif memory[action] > 0.0:
        memory[action] -= 1.0
    else:
        action = (action + 1) % len(p)
    _commit(p, action)


@inlined
def _discrete_reward(p: Floats, action: int, step: float, floor: float) -> None:
    others, floor = 0.0, floor if floor > LEAST_FLOOR else 0.0
    for other in range(len(p)):
        if other != action:
            # Whole counts of steps are recovered each time, so rounding never adds up and zero is reached exactly.
            count = p[other] / step - 1.0
            whole = (count + 0.5) // 1.0
            p[other] = max(step * (whole if abs(count - whole) < 1e-6 else count), min(floor, p[other]))
            others += p[other]
    p[action] = max(1.0 - others, 0.0)


@inlined
def _commit(p: Floats, action: int) -> None:
    for other in range(len(p)):
        p[other] = 1.0 if other == action else 0.0
