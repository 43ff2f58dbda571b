"""Undoes Cloudflare's scrambling of whatever looks like an e-mail address, such as `name@2.4.1` in code."""

from turbohtml import Text

from vera_cli.extract.normalize.inventory import Inventory, replace


def reveal_emails(page: Inventory) -> None:
    for element in page.with_attribute("data-cfemail"):
        if address := _unscrambled(element.attr("data-cfemail") or ""):
            if (link := element.closest('a[href*="/email-protection#"]')) and link != element:
                link.attrs["href"] = f"mailto:{address}"
            replace(element, Text(address))


def _unscrambled(digits: str) -> str:
    """The first byte is a key that each of the others was XORed with."""
    try:
        key, *rest = bytes.fromhex(digits)
        return bytes(byte ^ key for byte in rest).decode()
    except ValueError:
        return ""
