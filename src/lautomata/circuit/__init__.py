"""Circuit-switched routing: calls that hold a circuit on every link of their path."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
