"""Makes requests quicker to import in vera's own process, by putting off what vera does not use.

requests imports its charset guessers and urllib3 its decompressors, which is a sixth of a search's time.
"""

import sys
import threading
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType, SimpleNamespace
from typing import Any

_PUT_OFF = ("chardet", "charset_normalizer", "brotli", "brotlicffi", "compression.zstd")
_importing_requests: set[int] = set()  # only this thread is told that they are missing


def speed_up_requests() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in _PUT_OFF and threading.get_ident() in _importing_requests:
            raise ModuleNotFoundError(name=name)
        if (
            name == "requests"
            and (spec := PathFinder.find_spec(name))
            and type(spec.loader) is SourceFileLoader
        ):
            spec.loader = _Loader(name, spec.loader.path)
            return spec
        return None


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        warnings.filterwarnings("ignore", "Unable to find acceptable character detection")
        _importing_requests.add(threading.get_ident())
        try:
            super().exec_module(module)
        finally:
            _importing_requests.clear()
        # Extensions keep their charset detection.
        module.models.chardet = module.compat.chardet = SimpleNamespace(detect=_detect)


def _detect(data: bytes) -> Any:
    import charset_normalizer

    return charset_normalizer.detect(data)
