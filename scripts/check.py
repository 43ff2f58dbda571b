"""Sets up a virtual environment, then runs ruff, mypy and the tests. It needs only Python 3.14.

--quick runs ruff and a cross-section of the tests. --lowest installs the lowest declared versions. Other
arguments, such as --long, go to pytest.
"""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


QUICK_TESTS = (
    "api/test_library.py",
    "cli/test_terminal_output.py",
    "extract/test_challenges_and_shells.py",
    "extract/test_metadata.py",
    "extract/test_model_features.py",
    "extract/test_pdf.py",
    "net/test_url_identity.py",
    "search/test_dates.py",
    "search/test_redaction.py",
    "store/test_old_sqlite.py",
    "test_docs.py",
    "test_properties.py",
    "test_stored_files.py",
    "test_structure.py",
)


def main() -> int:
    lowest, quick = "--lowest" in sys.argv, "--quick" in sys.argv
    folder = ROOT / f".venv-check-{sys.version_info.major}.{sys.version_info.minor}{'-lowest' * lowest}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")

    def run(*step: str) -> None:
        print("+", *step, flush=True)
        subprocess.run([python, "-m", *step], cwd=ROOT, check=True)

    installed, wanted = folder / "installed-from.cfg", (ROOT / "setup.cfg").read_bytes()
    try:
        if not (quick and installed.exists() and installed.read_bytes() == wanted):
            run(
                "pip",
                "install",
                "--quiet",
                "--editable",
                ".[test,mcp,browser]",
                *(lowest_versions() if lowest else ()),
            )
            installed.write_bytes(wanted)
        if not lowest:
            run("ruff", "check")
            run("ruff", "format", "--check")
        if not (lowest or quick):
            run("mypy")
        files = [f"tests/{name}" for name in QUICK_TESTS if quick]
        others = [word for word in sys.argv[1:] if word not in ("--lowest", "--quick")]
        run("pytest", "-q", "-n", "auto", "--dist", "worksteal", *files, *others)
    except subprocess.CalledProcessError as failed:
        return failed.returncode
    return 0


def lowest_versions() -> list[str]:
    from configparser import ConfigParser

    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    extras = setup["options.extras_require"]
    declared = " ".join([setup["options"]["install_requires"], extras["mcp"], extras["browser"]]).split()
    return [re.sub(",<[^;]*", "", requirement).replace(">=", "==", 1) for requirement in declared]


if __name__ == "__main__":
    sys.exit(main())
