from .results.result import Failure as Failure, Result as Result
from .running import load as load, run as run
