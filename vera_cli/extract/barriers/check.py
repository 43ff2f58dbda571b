"""Says which wall a page is, as the error to give for it."""

from turbohtml import Document

from vera_cli.errors import VeraError
from vera_cli.extract.barriers.challenges import is_challenge
from vera_cli.extract.barriers.consent import is_consent_page
from vera_cli.extract.barriers.error_pages import is_not_found, is_refusal, is_server_failure
from vera_cli.extract.barriers.shells import is_shell
from vera_cli.extract.barriers.sign_in import is_paywall, is_sign_in
from vera_cli.extract.screen import Screen
from vera_cli.wording import by_audience

_SAVE_FROM_A_BROWSER = by_audience(
    "Save the page from a browser and give the file to `vera extract`.",
    "Save the page from a browser and give the file to extract().",
    "Try another source.",
)
_IF_IT_IS_WANTED = by_audience(
    "To read it all the same, pass --selector body.",
    'To read it all the same, pass selector="body".',
    "Try another source.",
)
_RENDER = by_audience(
    "To run it in a browser, fetch or crawl it with --render auto.",
    'To run it in a browser, use fetch() with render="auto".',
    'Try another source. Only the user can allow JavaScript, with the setting render = "auto".',
)
_SIGN_IN = by_audience(
    "Fetch or crawl it with a current login: --cookies FILE or -H @FILE.",
    "Give fetch() a current login with cookies= or header=.",
    "Try another source.",
)
_WALLS = (
    (is_not_found, "no_content", "The site says that the page was not found.", _IF_IT_IS_WANTED),
    (is_server_failure, "no_content", "The site sent an error or maintenance page.", _IF_IT_IS_WANTED),
    (is_refusal, "blocked", "The site refused access.", _SAVE_FROM_A_BROWSER),
    (is_sign_in, "blocked", "The page only asks its reader to sign in.", _SIGN_IN),
    (is_paywall, "blocked", "The page only asks its reader to subscribe or sign in.", _SIGN_IN),
)


def refuse_challenge(document: Document) -> None:
    if is_challenge(document):
        message = "The site answered with a bot challenge or refused access."
        raise VeraError("blocked", message, _SAVE_FROM_A_BROWSER)


def refuse_closed_page(screen: Screen) -> None:
    """Raises if the site withholds the content, or has none."""
    for is_wall, kind, message, hint in _WALLS:
        if is_wall(screen):
            raise VeraError(kind, message, hint)


def refuse_unfilled_page(screen: Screen, content: str) -> None:
    """Raises if the content would come only after a script or a click. `content` is what was extracted."""
    if is_shell(screen, content):
        message = "The page has no readable text until its JavaScript runs."
        raise VeraError("javascript_required", message, _RENDER)
    if is_consent_page(screen):
        raise VeraError("blocked", "The page only asks for consent to cookies.", _SAVE_FROM_A_BROWSER)
