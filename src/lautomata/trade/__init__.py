"""Architecture trades: the designs worth considering, for a task graph or for any choices that can be scored."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
