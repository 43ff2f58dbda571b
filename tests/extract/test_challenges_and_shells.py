"""Bot challenges and JavaScript shells are errors, and pages that only resemble them are read."""

import pytest

SCRIPT = '<script src="/app.js"></script>'
PROSE = "<p>Our crawler met this page on most mornings, so we wrote down what it does and why it appears.</p>"

CHALLENGES = {
    "cloudflare": "<title>Just a moment...</title><h1>Shop</h1><script>window._cf_chl_opt={}</script>",
    "cloudflare in any language": "<title>Hetki</title><p>Odota.</p><span id=challenge-error-text></span>",
    "cloudflare block": "<title>Attention Required! | Cloudflare</title><h1>Sorry, you have been blocked</h1>"
    "<p>Ray ID: 8a1b2c3d4e5f6a7b</p>",
    "datadome": '<title>shop.example</title><script src="https://ct.captcha-delivery.com/c.js"></script>',
    "perimeterx": "<p>Before we go on</p><div id=px-captcha></div>",
    "akamai": "<title>Access Denied</title><h1>Access Denied</h1>"
    'You don\'t have permission to access "http://shop.example/" here.<p>Reference #18.4f2d1002.17',
    "imperva": '<iframe src="/_Incapsula_Resource?a=1">Request unsuccessful.</iframe>',
    "aws waf": "<script>window.gokuProps={}</script><div id=challenge-container></div>",
    "anubis": "<h1>Hold on</h1><script id=anubis_challenge type=application/json>{}</script>",
    "duckduckgo": '<form action="//duckduckgo.com/anomaly.js?a=1"><p>Pick the ducks.</p></form>',
    "captcha": "<title>Shop</title><p>Confirm that you are not a robot.</p><div class=h-captcha></div>",
    "bare demand": "<p>Please verify you are a human.</p>",
    "german": "<title>Zugriff verweigert</title><p>Bestätigen Sie, dass Sie ein Mensch sind.</p>",
}
SHELLS = {
    "empty": "<title>App</title><div id=app></div>" + SCRIPT,
    "loading": "<div id=app>Loading...</div>" + SCRIPT,
    "loading in Chinese": "<div id=app>加载中…</div>" + SCRIPT,
    "noscript": "<body><noscript>You need to enable JavaScript to run this app.</noscript><div></div>"
    + SCRIPT,
    "notice": "<p>Please enable JavaScript to continue.</p>",
}
ORDINARY = {
    "one line": "<p>Back at noon.</p>",
    "one line and a script": "<p>Back at noon.</p>" + SCRIPT,
    "one line and a noscript": "<p>Back at noon.</p><noscript>Please enable JavaScript.</noscript>" + SCRIPT,
    "one line about loading": "<p>Loading docks close at noon.</p>" + SCRIPT,
    "one line about scripts": "<p>JavaScript is required reading for the course.</p>" + SCRIPT,
    "only a symbol": "<p>✓</p>" + SCRIPT,
    "passive script": "<p>Back at noon.</p>"
    '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
    "passive firewall": '<p>Back at noon.</p><script src="/_Incapsula_Resource?a=1"></script>',
    "contact form": "<h1>Contact</h1><p>We answer within a day.</p><form><textarea></textarea>"
    "<p>Please verify you are human.</p><div class=g-recaptcha></div></form>",
    "note on challenges": "<title>Just a moment...</title><h1>Just a moment...</h1>"
    f"<p>The page says “Verify you are human” and 'Checking your browser'.</p>{PROSE}",
    "unquoted note": f"<title>Why sites ask</title><p>Some sites make you verify you are human.</p>{PROSE}",
    "article with a sample": "<title>Access denied</title><article>"
    "<p>You have been blocked. Ray ID: 8a1b2c3d4e</p>"
    f"{PROSE}<pre>window._cf_chl_opt = &lt;div id=px-captcha&gt;</pre></article>",
    "note on shells": f'<p>An empty app says "You need to enable JavaScript to run this app."</p>{SCRIPT}',
    "review of a film": f"<title>Access Denied</title><h1>Access Denied</h1>{PROSE}",
}


@pytest.fixture
def errors(vera):
    def run(pages):
        paths = [vera.write(f"{index}.html", page) for index, page in enumerate(pages.values())]
        replies = vera("extract", *paths, "--json").lines
        return {name: reply["error"] for name, reply in zip(pages, replies, strict=True)}

    return run


def kinds(errors):
    return {name: error and error["kind"] for name, error in errors.items()}


def test_challenges_are_blocked(errors):
    assert kinds(errors(CHALLENGES)) == dict.fromkeys(CHALLENGES, "blocked")


def test_shells_need_javascript(errors):
    found = errors(SHELLS)
    assert kinds(found) == dict.fromkeys(SHELLS, "javascript_required")
    assert "no readable text" in found["empty"]["message"]


def test_lookalikes_are_read(errors):
    assert errors(ORDINARY) == dict.fromkeys(ORDINARY)
