"""What is assumed where a network says nothing. The simulators fill these in, and `info` names them."""

CIRCUIT_RATE = 64_000.0
"""Bits a second in one telephone circuit."""
MOST_TYPICAL_CIRCUITS = 1_000
RATE_IN_WORDS = (
    f"{CIRCUIT_RATE:,g} bit/s a circuit, or a hundredth of the median link "
    f"if that would have over {MOST_TYPICAL_CIRCUITS:,} circuits"
)
USUAL_DELAY = 1e-3
DESIGN_BLOCKING, DESIGN_UTILISATION = 0.01, 0.8
"""What shortest paths lose of the calls, and how full they make the busiest link with packets."""
