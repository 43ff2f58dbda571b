"""Sets up a virtual environment, then runs ruff, mypy and the tests. It needs only Python 3.11 or later.

--lowest installs the lowest declared versions. Other arguments, such as --long, go to pytest.
"""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    lowest = "--lowest" in sys.argv
    folder = ROOT / f".venv-check-{sys.version_info.major}.{sys.version_info.minor}{'-lowest' * lowest}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    install = ["pip", "install", "--quiet", "--editable", ".[test,mcp]"]
    steps = (
        [[*install, *lowest_versions()]]
        if lowest
        else [install, ["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]
    )
    steps.append(["pytest", "-q", "-n", "auto", *(word for word in sys.argv[1:] if word != "--lowest")])
    for step in steps:
        print("+", *step, flush=True)
        if status := subprocess.run([python, "-m", *step], cwd=ROOT, check=False).returncode:
            return status
    return 0


def lowest_versions() -> list[str]:
    from configparser import ConfigParser

    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    declared = setup["options"]["install_requires"].split() + setup["options.extras_require"]["mcp"].split()
    return [re.sub(",<[^;]*", "", requirement).replace(">=", "==", 1) for requirement in declared]


if __name__ == "__main__":
    sys.exit(main())
