"""The SDK's types gain fields, and extensions that use them as tuples go on working."""

from vera_cli.sdk import Filters, Provider, Result


def test_they_unpack_as_in_the_first_release():
    hit = Result("Tides", "https://tides.example/", source="Harbour News")
    title, url, snippet, published, favicon = hit
    assert (title, url, snippet, published, favicon) == (*hit[:2], "", None, hit[-1])
    assert (len(Filters()), len(Provider("id", "Label", list))) == (7, 11)


def test_later_fields_survive_a_copy():
    hit = Result("Tides", "https://tides.example/", width=3)._replace(title="Neaps")
    assert (hit.title, hit.width) == ("Neaps", 3)
    assert {Result(**hit._asdict())} == {hit}
