"""The garbage collector in vera's own processes, which start without it: start-up makes no garbage."""

import gc


def start_collecting() -> None:
    """Call before open-ended work. The library never does, since the collector is not its own."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
