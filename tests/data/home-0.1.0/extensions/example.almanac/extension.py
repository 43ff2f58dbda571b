import almanac_pages

from vera_cli.sdk import Provider, Result


def activate(vera):
    def search(request):
        title = f"{vera.settings['edition']} {request.key}"[:16]
        return [Result(title, url) for url in almanac_pages.URLS[: request.count]]

    vera.search.register_provider(Provider("almanac", "Almanac", search, requires_key=True))
