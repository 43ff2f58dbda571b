"""The architecture: who may import whom, and that an option is declared in one place."""

import ast
import json
import shutil
import subprocess
import sys

import pytest

from tests.runner import ROOT
from tests.servers import article, hits, reply
from vera_cli.options import ReadingOptions, declared

PACKAGE = ROOT / "vera_cli"
LAYERS = (
    "__main__",
    "cli",
    "mcp",
    "api",
    "runs",
    "formats alerts",
    "search sites",
    "registry pages",
    "providers extract passages store",
    "net",
    "sdk options",
    "runtime values",
    "errors dates text markdown_syntax quoting",
    "wording limits __init__ __version__",
)
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
# All that a front end may take from behind `Vera`: formats and start-up, and nothing that searches or reads.
NOT_THE_WORK = {
    "pages.given_url",
    "pages.cache.names",
    "pages.workers.launch",
    "search.results",
}


def imports(source, module):
    """The modules of vera that `source` imports when it runs, without the `vera_cli.`."""
    tree = ast.parse(source)
    tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = ["vera_cli", *module.split(".")][: -node.level] if node.level else []
            base = ".".join(filter(None, [*above, node.module]))
            is_package = (ROOT / base.replace(".", "/")).is_dir()
            names = [f"{base}.{alias.name}" if is_package else base for alias in node.names]
        else:
            continue
        yield from (name.removeprefix("vera_cli.") for name in names if name.startswith("vera_cli."))


def violations(source, module):
    owner = module.partition(".")[0]
    for name in imports(source, module):
        used = name.partition(".")[0]
        upward = used != owner and LEVELS[used] <= LEVELS[owner]
        past_the_sdk = owner == "providers" and used not in ("sdk", "providers")
        past_vera = LEVELS[owner] < LEVELS["api"] and used in ("search", "sites", "pages", "extract", "net")
        if upward or past_the_sdk or (past_vera and name not in NOT_THE_WORK):
            yield f"{module} imports {name}"


def test_imports_run_downward_and_front_ends_go_through_vera():
    modules = {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")
    }
    assert [found for name, path in modules.items() for found in violations(path.read_text(), name)] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("net.tls", "import vera_cli.cli.root"),
        ("net.tls", "def late():\n    from vera_cli import api"),
        ("net.tls", "from ..store import config"),
        ("mcp.tools", "from vera_cli.search.searcher import Searcher"),
        ("cli.root", "from vera_cli.pages import reader"),
        ("providers.exa", "from vera_cli.text import one_line"),
    ],
)
def test_that_check_sees_every_form_of_import(module, source):
    assert len(list(violations(source, module))) == 1


def test_importing_a_package_imports_nothing():
    for path in PACKAGE.rglob("__init__.py"):
        if path.parent.name not in ("api", "sdk", "formats"):
            assert "import " not in path.read_text(), path


def test_each_option_for_reading_says_what_it_shapes():
    """Or a mirror would take a file for current that another value had made."""
    assert [name for name, option in declared(ReadingOptions).items() if not option.shapes] == ["timeout"]


def test_a_new_page_option_needs_only_its_declaration_and_its_use(vera, serve):
    copy = shutil.copytree(PACKAGE, vera.folder / "copy/vera_cli")
    declaration = '    shout: Annotated[bool, Option(Switch(), "Loud.", False, for_agents="Loud.")]\n'
    use = 'page = page._replace(content=page.content.upper()) if options["shout"] else page'
    for path, old, new in (
        (copy / "options.py", "    timeout: Annotated[", f"{declaration}    timeout: Annotated["),
        (copy / "pages/excerpt.py", '    if options["outline"]:', f'    {use}\n    if options["outline"]:'),
    ):
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))
    url = serve(reply(article())).url
    vera.use(brave=serve(hits(url)))
    vera.env |= {"PYTHONPATH": str(copy.parent), "VERA_ALLOW_PRIVATE": "1"}
    for command in (["fetch", url], ["extract", "-"], ["search", "q", "--read", "1"]):
        assert "HARBOUR" in vera(*command, "--shout", stdin=article()).out
    program = f"""
import json
from vera_cli.api import Vera
from vera_cli.mcp.tools import describe_tools, web_fetch
schemas = [tool["inputSchema"]["properties"]["shout"]["type"] for tool in describe_tools(["brave"])]
asked = {{"url": {url!r}, "shout": True}}
pages = Vera().fetch(**asked).content, web_fetch(asked, Vera()).structured["content"]
print(json.dumps([*schemas, *(page.isupper() for page in pages)]))"""
    done = subprocess.run([sys.executable, "-c", program], env=vera.env, cwd=vera.folder, capture_output=True)
    assert json.loads(done.stdout) == ["boolean", "boolean", True, True], done.stderr


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py"))
    names = [node.name.lstrip("_") for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]
    assert [name for name in names if names.count(name) > 1] == []
