"""Interrupts each job again and again, and checks that it still gives the same answer. A crash ends only this process.

With `--entries`, the signal comes at each place where Python is entered from or near machine code. With a number,
it comes so many times at random moments. With `--cold` as well, the first ones find nothing compiled.
"""

import faulthandler
import random
import signal
import sys
import time

import lautomata
from lautomata import mapping, trade

NETWORK, PROBLEM, TRADE = lautomata.read_network("polska"), mapping.example("gauss"), trade.example()
RUN = {"warmup": 200, "replications": 2, "seed": 1}
AUTOMATON, ROUTER = lautomata.Automaton(3, "lrp", seed=1), lautomata.Router(["a", "b"], seed=1)
NEAR_MACHINE_CODE = ("ctypes", "numba", "llvmlite", "concurrent", "scheduling/own_metric.py", "automaton.py")


def circuit(holding_times="exponential", jobs=1):
    result = lautomata.circuit.simulate(NETWORK, calls=500, load=2, holding_times=holding_times, jobs=jobs, **RUN)
    return result.blocking


def packet(sources="poisson"):
    return lautomata.packet.simulate(NETWORK, packets=500, sources=sources, optimum=False, jobs=1, **RUN).delay


def solve(*solver, **options):
    return mapping.solve(PROBLEM, *solver, iterations=60, seed=1, jobs=1, **options).metrics


def step():
    for _ in range(200):
        AUTOMATON.update(AUTOMATON.choose(), 0.5)
        ROUTER.report(ROUTER.choose(), 0.1)
    return round(AUTOMATON.p.sum(), 9)


JOBS = {
    "circuit": circuit,
    "circuit on threads": lambda: circuit("lognormal", jobs=2),
    "packet": packet,
    "bursty packets": lambda: packet("bursty"),
    "map": solve,
    "slides": lambda: solve("slides"),
    "metric in Python": lambda: solve(minimize="last", metrics={"last": lambda machine, start, end: start.max()}),
    "trade": lambda: len(trade.solve(TRADE, evaluations=10, iterations=12, seed=1, jobs=1).front),
    "learn": lambda: lautomata.learn("lri", steps=20, runs=2, seed=1)[0].penalty,
    "minimize": lambda: lautomata.minimize(lambda x: x[0] ** 2, [(-1, 1)], evaluations=100, seed=1).value,
    "automaton and router": step,
}


def survive(job, arm, disarm):
    """A search answers an interrupt with its best so far. Any other error ends the process."""
    try:
        try:
            arm()
            job()
        finally:
            disarm()
    except KeyboardInterrupt:
        pass


def place_of(frame):
    return frame.f_code, frame.f_back and (frame.f_back.f_code, frame.f_back.f_lineno)


def at_each_entry(job):
    places = set()

    def note(frame, event, argument):
        if event == "call" and any(word in frame.f_code.co_filename for word in NEAR_MACHINE_CODE):
            places.add(place_of(frame))

    def interrupt(frame, event, argument):
        if event == "call" and place_of(frame) == place:
            sys.setprofile(None)
            signal.raise_signal(signal.SIGALRM)

    survive(job, lambda: sys.setprofile(note), lambda: sys.setprofile(None))
    for place in places:  # noqa: B007
        survive(job, lambda: sys.setprofile(interrupt), lambda: sys.setprofile(None))


def at_random(job, times, seconds):
    for _ in range(times):
        survive(
            job,
            lambda: signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, seconds)),
            lambda: signal.setitimer(signal.ITIMER_REAL, 0),
        )


def fail_if_from_a_callback(unraisable):
    """Python itself drops an interrupt that lands in a finaliser. One that ctypes drops leaves a wrong result."""
    if "ctypes" in (unraisable.err_msg or ""):
        print("lost an interrupt in", unraisable.object)


if __name__ == "__main__":
    faulthandler.enable()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    sys.unraisablehook = fail_if_from_a_callback
    for name, job in JOBS.items():
        if "--cold" in sys.argv:
            at_random(job, 30, 0.5)
        answer, began = job(), time.perf_counter()
        job()
        if "--entries" in sys.argv:
            at_each_entry(job)
        else:
            at_random(job, int(sys.argv[1]), time.perf_counter() - began)
        assert job() == answer, name
        assert signal.getsignal(signal.SIGALRM) is signal.default_int_handler, name
    print("survived")
