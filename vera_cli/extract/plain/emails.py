"""Undoes Cloudflare's scrambling of whatever looks like an e-mail address, such as `name@2.4.1` in code."""

from turbohtml import Text

from vera_cli.extract.plain.inventory import Inventory, replace


def reveal_emails(page: Inventory) -> None:
    for element in page.root.select('[data-cfemail], a[href*="/cdn-cgi/l/email-protection#"]'):
        scrambled = element.attr("data-cfemail")
        address = _unscrambled(scrambled or (element.attr("href") or "").rpartition("#")[2])
        if address and scrambled:
            replace(element, Text(address))
        elif address:
            element.attrs["href"] = f"mailto:{address}"


def _unscrambled(digits: str) -> str:
    """The first byte is a key that each of the others was XORed with."""
    try:
        key, *rest = bytes.fromhex(digits)
        return bytes(byte ^ key for byte in rest).decode()
    except ValueError:
        return ""
