"""Opens the reports that release 0.1.1 pickled. Its pickles name each class by a private module."""

import sys
from types import ModuleType

from . import _generated
from ._record import Record

_MODULES_OF_0_1_1 = ("_capture", "_code", "_common", "_diff", "_summary", "_waves")


def let_old_pickles_load(package: str) -> None:
    """A class that is gone, such as `Finding`, loads as a plain record, whose fields can all be read."""

    def find_class(name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(_generated, name, Record)

    for name in _MODULES_OF_0_1_1:
        module = ModuleType(f"{package}.{name}")
        vars(module)["__getattr__"] = find_class
        sys.modules[module.__name__] = module
