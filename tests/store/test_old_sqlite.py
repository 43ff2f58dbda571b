"""vera runs on SQLite 3.26, which long-lived distributions still ship."""

import ast
import re

from tests.runner import ROOT

# What came later, or changed later: before 3.35 an upsert must name its target.
NEWER = re.compile(
    r"ON CONFLICT\s+DO|NULLS (FIRST|LAST)|RETURNING|\bSTRICT\b|MATERIALIZED|DROP COLUMN|GENERATED ALWAYS"
    r"|VACUUM INTO|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM|\bFILTER\s*\(|->>?|sqlite_schema"
    r"|UPDATE \w+ SET [^()]*\bFROM\b"
    r"|(?i:\b(iif|unixepoch|concat|format|string_agg|octet_length|unhex|ceil|floor|pow|jsonb?\w*)\()"
)


def test_no_statement_needs_a_newer_sqlite():
    statements = [
        node.value
        for path in (ROOT / "vera_cli").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant)
        and re.match(r"\s*(SELECT|INSERT|REPLACE|UPDATE|DELETE|CREATE|ALTER|WITH|VACUUM) ", str(node.value))
    ]
    assert len(statements) > 20
    assert [statement for statement in statements if NEWER.search(statement)] == []
