"""Loads the system's Mininet, and none of the system's other packages, into this interpreter."""

import importlib
import importlib.machinery
import importlib.util
import sys
import warnings
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any


def find() -> importlib.machinery.ModuleSpec | None:
    built_from_source = sorted(Path("/usr/local/lib").glob("python3*/dist-packages"))
    folders = [*sys.path, "/usr/lib/python3/dist-packages", *map(str, built_from_source)]
    for folder in folders:
        spec = importlib.machinery.PathFinder.find_spec("mininet", [folder])
        if spec and spec.loader and spec.origin:  # not a bare folder, such as a checkout
            return spec
    return None


def load() -> Any:
    """The `mininet` package, with `net` and `node` imported."""
    spec = find()
    assert spec and spec.loader, "unavailable() checks this"
    package = sys.modules["mininet"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    _stand_in_for_distutils()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        importlib.import_module("mininet.net")
    # Mininet.init() would call fixLimits(), which writes host-wide sysctls.
    package.net.Mininet.inited = True
    return package


def _stand_in_for_distutils() -> None:
    """Python 3.12 removed distutils, which Mininet 2.3.0 imports for Open vSwitch alone."""
    if "distutils" not in sys.modules:
        stand_in: Any = SimpleNamespace(StrictVersion=None)
        sys.modules["distutils"] = ModuleType("distutils")
        sys.modules["distutils.version"] = stand_in
