"""Help at the prompt: Tab in the real shells, suggested commands, man pages, and their packaging."""

import configparser
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.runner import KEY, ROOT, Vera
from tests.terminal import CTRL_U, ENTER, TAB, Terminal
from vera_cli import errors
from vera_cli.cli.commands.completions import SCRIPTS
from vera_cli.cli.root import COMMANDS

GENERATED = sorted(
    path.relative_to(ROOT).as_posix()
    for name in ("completions", "man")
    for path in (ROOT / name).glob("[!.]*")
)
PAGES = ["vera", *(f"vera-{name}" for name in COMMANDS)]

# Each shell's command line and set-up. Ctrl-T prints the line as it stands, between angle brackets.
ZSH_SETUP = (
    "autoload -Uz compinit; compinit -u -D; "
    "show() { print -r -- $'\\n'\"<$BUFFER>\" }; zle -N show; bindkey -e; bindkey '^T' show"
)
SHELLS = {
    "bash": (
        "bash --norc --noprofile",
        """eval "$(vera completions bash)"; bind '"\\C-t": "\\C-aecho \\"<\\C-e>\\"\\C-m"'""",
    ),
    "zsh": ("zsh -f", f'{ZSH_SETUP}; eval "$(vera completions zsh)"'),
    "fish": (
        "fish --no-config",
        "vera completions fish | source; set fish_autosuggestion_enabled 0; "
        'bind \\ct \'echo; echo "<"(commandline)">"\'',
    ),
}


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


class Shell(Terminal):
    def after_tab(self, line):
        self.screen.reset()
        self.press(CTRL_U, line, TAB, "\x14")
        shown = re.compile("^<(vera[^>]*)>", re.MULTILINE)
        self.wait_until(lambda: shown.search(self.text))
        self.wait_until(lambda: not self.is_cooked)
        return shown.search(self.text)[1].rstrip(" =,")  # zsh adds what may come next


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """Has an extension, a command provider and an alert, and counts the starts of Python."""
    vera = Vera(tmp_path_factory.mktemp("user"))
    vera("extension", "install", ROOT / "examples/extensions/duckduckgo-search", "--yes")
    vera("providers", "add", "my-script", "--command", "echo []")
    assert vera("search", "x", "-p", "my-script", "--new", "rust news").code == 0
    for name in ("queries.txt", "saved page.html", "plugin/x", "plugin.txt"):
        vera.write(name, "")
    vera.preload(f"open({str(vera.write('starts', ''))!r}, 'a').write('.')")
    return vera


@contextmanager
def open_shell(user, command, setup):
    needs(command.split()[0])
    with Shell(user, *command.split(), columns=120, rows=8) as shell:
        shell.press(f'{setup}; echo "is" ready', ENTER)
        shell.wait_for("is ready")
        shell.wait_until(lambda: not shell.is_cooked)
        yield shell


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, user):
    with open_shell(user, *SHELLS[request.param]) as shell:
        yield shell


def assert_completes(shell, *lines):
    """In each line, | parts what is typed from what Tab adds."""
    completed = [shell.after_tab(f"vera {line.partition('|')[0]}") for line in lines]
    assert completed == [f"vera {line.replace('|', '')}" for line in lines]


def test_tab_completes_without_starting_python(shell, user):
    starts = (user.folder / "starts").read_text()
    assert_completes(
        shell,
        "sea|rch",
        "providers --json dis|able",
        "search two words --dead|line",
        "search --site a.example --sit|e",
        "search --format=mark|down",
        "search --fields sni|ppet",
        "search --fields title,url,page.con|tent",
        "search --fields=providers,provi|der",
        "search --batch quer|ies.txt",
        "search -- --mer|",
        "fetch http://a.example:80/?a=b --extractor re|adability",
        "extract --jobs 2 queries.txt sav|ed\\ page.html",
        "providers move exa bo|ttom",
        "providers move exa top bo|",
    )
    assert (user.folder / "starts").read_text() == starts


def test_tab_completes_the_users_own_names(shell):
    assert_completes(
        shell,
        "search -p my-|script",
        "extension remove exam|ple.duckduckgo-search",
        "seen forget ru|st\\ news",
    )


def test_tab_offers_files_only_where_they_fit(shell, request):
    if "bash" in request.node.name and subprocess.run(["bash", "-c", "type compopt"]).returncode:
        pytest.skip("bash 3.2 cannot turn file names off")
    assert_completes(shell, "extension install plug|in/", "search quer|")


def test_zsh_finds_the_script_on_fpath(user):
    with open_shell(user, "zsh -f", f"fpath=('{ROOT}/completions' $fpath); {ZSH_SETUP}") as shell:
        assert_completes(shell, "sea|rch")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("serach", "search"),
        ("extensions", "extension"),
        ("keys remove", "keys rm"),
        ("providers rm", "providers remove"),
        ("extension ls", "extension list"),
        ("seen delete", "seen forget"),
        ("zzz", None),
    ],
)
def test_an_unknown_command_gets_a_suggestion(vera, typed, meant):
    run = vera(*typed.split())
    assert (run.code, run.out) == (2, "")
    assert re.findall(r"Did you mean 'vera (.*)'", run.err) == ([meant] if meant else [])


@pytest.mark.parametrize("typed", ["{}", "--{}", "-- --{}", "set {}", "rm {}", "rm exa {}", "list --{}"])
def test_a_misplaced_key_is_not_repeated(vera, typed):
    run = vera("keys", *typed.format(KEY).split())
    assert run.code == 2
    assert KEY not in run.err


def test_a_broken_config_leaves_the_built_in_ids(vera):
    vera.config.write_text("order = [")
    run = vera("completions", "--list", "providers")
    assert (run.code, run.err) == (0, "")
    assert "brave" in run.out.split()


@pytest.mark.parametrize("name", SCRIPTS)
def test_prints_the_generated_script(vera, name):
    assert vera("completions", name).out == (ROOT / "completions" / SCRIPTS[name]).read_text()


def generate(*arguments):
    command = [sys.executable, ROOT / "scripts/generate.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_generated_files_are_fresh():
    checked = generate("--check")
    assert checked.returncode == 0, checked.stderr


def test_changed_missing_and_left_over_files_are_stale(tmp_path):
    generate("--root", tmp_path)
    (tmp_path / "man/vera.1").write_text("changed")
    (tmp_path / "man/vera-old.1").write_text("left over")
    (tmp_path / "completions/_vera").unlink()
    checked = generate("--root", tmp_path, "--check")
    assert checked.returncode == 1
    stale = re.findall(r"(.*) is stale", checked.stderr)
    assert [Path(path).name for path in stale] == ["_vera", "vera-old.1", "vera.1"]


@pytest.mark.parametrize("page", PAGES)
def test_a_man_page_renders_without_warnings(vera, page):
    needs("groff")
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", ROOT / f"man/{page}.1"]
    shown = subprocess.run(command, capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    sections = {"NAME", "SYNOPSIS", "OPTIONS", "EXAMPLES", "EXIT STATUS", "ENVIRONMENT", "FILES"}
    assert sections <= set(shown.stdout.splitlines())
    assert re.search(r"\nEXAMPLES\n.*vera ", shown.stdout)
    options = re.findall(r"--[a-z-]+", vera(*page.split("-")[1:], "--help").out.partition("Options:")[2])
    assert [option for option in options if option not in shown.stdout] == []


def test_the_main_page_has_every_exit_code_and_variable():
    page = (ROOT / "man/vera.1").read_text()
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "vera_cli").rglob("*.py"))
    variables = re.findall(r'"(VERA_[A-Z_]+|[A-Z]+_[A-Z_]*(?:API_KEY|BUNDLE))"', source)
    assert {"VERA_HOME", "CURL_CA_BUNDLE"} <= set(variables)
    assert [name for name in variables if name not in page] == []
    assert [code for code in errors._EXIT_CODES.values() if f"\\fB{code}\\fR" not in page] == []


def test_every_generated_file_is_declared_for_installing():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    assert sorted(" ".join(setup["options.data_files"].values()).split()) == GENERATED


@pytest.fixture
def checkout(tmp_path):
    copy = tmp_path / "checkout"
    for name in ("vera_cli", "completions", "man"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.cfg", "setup.py", "MANIFEST.in", "README.md"):
        shutil.copy(ROOT / name, copy)
    return copy


def build(kind, folder):
    """Calls the backend directly, since a front end would download it."""
    pytest.importorskip("setuptools", "70.1")  # the first that builds wheels by itself
    code = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def test_a_wheel_built_from_the_sdist_has_every_file(vera, checkout, tmp_path):
    assert build("sdist", checkout).returncode == 0
    with tarfile.open(next(checkout.glob("dist/*.tar.gz"))) as sdist:
        sdist.extraction_filter = getattr(tarfile, "data_filter", None)
        sdist.extractall(tmp_path / "sdist")
    source = next(tmp_path.glob("sdist/*"))
    assert build("wheel", source).returncode == 0
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        shared = {name.partition("/share/")[2] for name in wheel.namelist() if "/share/" in name}
        wheel.extractall(tmp_path / "site")
    assert shared == {
        "bash-completion/completions/vera.bash",
        "fish/vendor_completions.d/vera.fish",
        "zsh/site-functions/_vera",
        *(f"man/man1/{page}.1" for page in PAGES),
    }
    with (tmp_path / "site/vera_cli/completions/_vera").open("a") as script:
        script.write("# from the wheel")
    printed = vera("completions", "zsh", env={"PYTHONPATH": os.fspath(tmp_path / "site")}).out
    assert printed == (ROOT / "completions/_vera").read_text() + "# from the wheel"


@pytest.mark.parametrize("kind", ["sdist", "wheel"])
def test_a_missing_file_fails_the_build(checkout, kind):
    (checkout / "man/vera-fetch.1").unlink()
    built = build(kind, checkout)
    assert built.returncode != 0
    assert "missing man/vera-fetch.1" in built.stderr


@pytest.mark.parametrize("command", ["search", "fetch", "extract", "crawl"])
def test_help_starts_with_the_common_options_and_has_a_place_for_each(vera, command):
    sections = vera(command, "--help").out.split("\n\n")
    options = [section for section in sections if "\n  -" in section and "Examples" not in section]
    assert options[0].startswith("Common options:") and "--json" in options[0] and len(options) > 3
    assert " ".join(options[-1].split()) == "Other options: -h, --help Show this message and exit."
