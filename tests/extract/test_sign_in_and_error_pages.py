"""Sign-in, paywall, consent and error pages and shells are errors. Pages that resemble them are read."""

import pytest

from vera_cli.api import VeraError

SCRIPT = '<script src="/app.js"></script>'
PASSWORD = "<input name=u><input type=password name=p>"
LOGIN_BOX = f"<div class=box><h3>Log in</h3><form>{PASSWORD}<button>Log in</button></form></div>"
BANNER = "<p>We use cookies to measure visits.</p><button>Accept all</button><button>Reject</button>"
STORY = "<p>The harbour trust has measured the water at the old mill sluice every hour for six winters.</p>"


def site(main, title="Estuary Post"):
    return (
        f"<!doctype html><title>{title}</title><a href=#main>Skip to main content</a>"
        "<header><a href=/>Estuary Post</a><nav>"
        "<a href=/news>News</a> <a href=/boats>Boats</a></nav></header>"
        f"{main}<footer><p>© Estuary Post. All rights reserved.</p><a href=/terms>Terms</a></footer>{SCRIPT}"
    )


BLOCKED = {
    "denied": site("<h1>Access denied</h1><p>You do not have permission to view this page.</p>"),
    "sign-in": site(f"<h1>Sign in</h1><p>Your boat's papers, in one place.</p><form>{PASSWORD}</form>"),
    "bare form": f"<form><label>Käyttäjä</label>{PASSWORD}<input type=submit value=OK></form>",
    "sign-in in a language that is not listed": site(
        f"<h1>Ingia</h1><p>Tafadhali weka jina lako ili kuendelea.</p>"
        f"<form>{PASSWORD}<button>Ingia</button></form>"
    ),
    "sign-in in Chinese": site(f"<h2>用户登录</h2><p>欢迎回来。</p><div>{PASSWORD}</div>", "登录 - 港口"),
    "name first": site("<h1>Log in to Estuary</h1><form><input type=email><button>Next</button></form>"),
    "single sign-on": site("<h1>Sign in</h1><a href=/oauth/start>Continue with your school</a>"),
    "form and instructions": f"<div class=navbar><form><label>Token</label>{PASSWORD}</form></div>"
    "<p>Paste your token above.</p><pre>server list</pre><p>You can also set a password.</p>",
    "protected post": site(
        "<article><h1>Protected: Minutes</h1><form><p>This content is password protected. To view it please "
        "enter your password below:</p><input type=password></form></article>"
    ),
    "paywall": site(
        "<article><h1>Six winters</h1><p>By Ann Reed</p><p>This article is for subscribers only.</p>"
        "<p>Get unlimited access for £1 a week.</p><a href=/buy>Subscribe</a></article>"
    ),
    "paywall in French": site("<h1>Six hivers</h1><p>Cet article est réservé aux abonnés.</p>"),
    "paywall by its markup": site(
        "<h1>Miaka sita</h1><div class=paywall><p>Jiunge ili usome zaidi.</p></div>"
    ),
    "paywall by its data": site(
        '<script type=application/ld+json>{"@type":"NewsArticle","isAccessibleForFree":false}</script>'
        "<h1>Miaka sita</h1><a href=/buy>Jiunge</a>"
    ),
    "consent": f"<h1>Before you continue</h1><p>We and our partners store data on your device.</p>{BANNER}",
    "consent in German": "<h1>Willkommen</h1><p>Wir verwenden Cookies für Werbung.</p>"
    "<p>Oder lesen Sie ohne Werbung.</p><a href=/ok>Akzeptieren und weiter</a>",
    "consent by its form": "<p>Tunatumia vidakuzi kukupa huduma.</p>"
    "<form action=/consent><button>Kubali</button><button>Kataa</button></form>",
    "consent by its buttons": "<p>Mēs un partneri izmantojam sīkdatnes.</p><button>Piekrītu</button>"
    "<button>Noraidīt</button>",
    "paywall with a slogan": site("<h2>Subscribe to read this story</h2><p>Support local reporting.</p>"),
    "only a banner": f"<div id=onetrust-banner-sdk>{BANNER}</div>",
    "only a notice": "<div class=cc-window><p>This site uses cookies.</p><a role=button>Got it!</a></div>",
    "too many requests": "<title>429 Too Many Requests</title><h1>429 Too Many Requests</h1><hr>nginx",
    "forbidden by IIS": "<title>403 - Forbidden: Access is denied.</title><h1>Server Error</h1>"
    "<h3>You do not have permission to view this directory.</h3>",
    "challenge by its script": "<title>Even geduld</title><p>Wij controleren of u een mens bent. Dat duurt "
    "een paar tellen, en daarna gaat u vanzelf door naar de pagina.</p><script>_cf_chl_opt={}</script>",
    "challenge by its number": "<p>사람인지 확인하는 중입니다.</p><div class=cf-turnstile></div>"
    "<p>Ray ID: 8a1b2c3d4e5f6789</p>",
    "forbidden": "<title>403 Forbidden</title><center><h1>403 Forbidden</h1></center><hr>"
    "<center>nginx</center>",
}
MISSING = {
    "maintenance": "<title>Acme</title><h1>We will be back soon!</h1><p>The site is being mended.</p>",
    "no site": "<title>Welcome to nginx!</title><h1>Welcome to nginx!</h1><p>The server is working.</p>",
    "polish": site("<h1>Ups</h1><p>Strona, której szukasz, nie istnieje.</p>"),
    "does not exist": site("<h1>Page does not exist</h1><p>Try the search.</p>"),
    "deleted": site("<h1>Lost?</h1><p>Looks like this page has moved or been deleted.</p>"),
    "broken link": site("<h1>Uh oh</h1><p>The link you followed may be broken.</p>"),
    "named": site("<h1>Page not found</h1><p>Try the search.</p>"),
    "number": site("<div class=big>404</div><p>Ukurasa haupatikani.</p>"),
    "number in the title": site("<p>Síða fannst ekki.</p>", "404 – Síða fannst ekki"),
    "number and a way home": site("<h1>404 Ukurasa haupatikani</h1><a href=/>Nyumbani</a>"),
    "Japanese": site("<h1>ページが見つかりません</h1><p>移動した可能性があります。</p>"),
    "apology": site("<h1>Oops!</h1><p>Sorry, the page you are looking for doesn’t exist.</p>"),
    "with suggestions": site(f"<h1>404</h1><p>We can't find that page.</p><h2>Most read</h2>{STORY * 6}"),
    "WordPress": f"<body class=error404><h1>Adrift</h1>{STORY}",
    "unavailable": "<h2>Service Unavailable</h2><p>HTTP Error 503. The service is unavailable.</p>",
    "database": "<title>Database Error</title><h1>Error establishing a database connection</h1>",
    "gateway": "<title>502 Bad Gateway</title><center><h1>502 Bad Gateway</h1></center>"
    "<center>nginx</center>",
}
SHELLS = {
    "small print": f"<div>Loading…</div><div>© Acme</div>{SCRIPT}",
    "small print on the same line": f"<div>Loading… © 2026 Acme</div>{SCRIPT}",
    "skip link": f"<a href=#content>Skip to main content</a><div id=page></div>{SCRIPT}",
    "menus around a mount point": site("<div id=root></div>"),
    "menus around an empty main": site("<main></main>"),
    "unnamed menus": "<div><a href=/>Acme</a> <a href=/shop>Shop</a></div><div id=app></div>"
    f"<div>Acme Ltd</div>{SCRIPT}",
    "spinner": site("<main><div class=spinner>Inapakia</div></main>"),
    "waiting in any language": site("<div id=app><p>Inapakia…</p></div>"),
    "notice in Chinese": f"<h1>JavaScript 不可用。</h1><p>我们检测到浏览器禁用了 JavaScript。</p>{SCRIPT}",
    "noscript in any language": f"<body><noscript>Washa JavaScript ili kuendelea.</noscript>"
    f"<div></div>{SCRIPT}",
    "banner over a mount point": site(f"<div id=app></div><div class=cookie-banner>{BANNER}</div>"),
}
REAL = {
    "a holiday": site("<h1>We will be back soon</h1><p>The bakery is closed until the third of May.</p>"),
    "a closed sluice": site(f"<h1>Down for maintenance</h1>{STORY * 5}"),
    "login box after": site(f"<h1>Hours</h1><p>Back at noon.</p>{LOGIN_BOX}", "Hours"),
    "login box before": site(f"{LOGIN_BOX}<h2>Hours</h2><p>Back at noon.</p>", "Hours"),
    "login box and no sentence": site(f"<h1>Hours</h1><ul><li>Monday 9–5<li>Friday 9–1</ul>{LOGIN_BOX}"),
    "page in one form": f"<form><input type=hidden name=__VIEWSTATE><p>Back at noon.</p>{PASSWORD}</form>",
    "help on signing in": site("<h1>Signing in</h1><p>Use the name on your card to sign in.</p>"),
    "sample form": site(
        f"<h1>Login</h1><p>A form:</p><form>{PASSWORD}</form><pre><code>&lt;form></code></pre>"
    ),
    "teaser": site(f"<h1>Six winters</h1>{STORY}<p>Subscribe to continue reading.</p>"),
    "prices": site("<h1>Subscriptions</h1><p>A subscription costs £4 a month.</p>"),
    "named banner": site(f"<p>Back at noon.</p><div class=cookie-notice>{BANNER}</div>"),
    "unnamed banner": site(f"<h1>Hours</h1><p>Back at noon.</p><div>{BANNER}</div>"),
    "unnamed banner first": site(f"<div>{BANNER}</div><h1>Hours</h1><p>Back at noon.</p>"),
    "cookie policy": site(f"<h1>Cookie policy</h1><p>One cookie keeps your basket.</p>{BANNER}"),
    "recipe": site("<h1>Oat cookies</h1><p>Bake the cookies for ten minutes.</p><button>Print</button>"),
    "about 404": site("<h1>404 Not Found</h1><p>This status code says that the server has no such page.</p>"),
    "about 404 in Swedish": site(f"<article><h1>404</h1>{STORY * 3}</article>"),
    "a withdrawn page": site("<p>This page has been removed for copyright reasons.</p>"),
    "help beside a login box": site(
        f"<main><h1>Lost card</h1><p>Ask for a new account.</p></main>{LOGIN_BOX}"
    ),
    "a command named login": site("<h1>Login</h1><p>This starts a session.</p><button>Copy</button>"),
    "about cookies": site(f"<main><h1>Storage</h1><p>A cookie holds a little data.</p></main>{BANNER}"),
    "404 in a sentence": site(
        "<h1>404</h1><p>Länkar som leder till en sida med 404 kallas ofta för brutna eller döda länkar.</p>"
    ),
    "named like a menu": f"<div class=menu><h2>Lunch</h2><p>Soup and bread.</p></div>{SCRIPT}",
    "a car": site("<h1>Peugeot 404</h1><p>A family car of the sixties.</p><a href=/>Home</a>"),
    "an exception": site("<h1>NotFound</h1><p>Thrown by get().</p>"),
    "about scripts": site("<h1>Browsers</h1><p>Maps need JavaScript. All else works without it.</p>"),
    "beside a mount point": site("<p>Back at noon.</p><div id=app></div>"),
    "facts beside a mount point": site("<h1>Hours</h1><p>Monday 9–5</p><div id=app></div>"),
    "in a mount point": site("<div id=app><p>Back soon...</p><p>Ring the bell.</p></div>"),
    "only in noscript": f"<body><div id=app></div><noscript>{STORY}</noscript>{SCRIPT}",
    "closed comments": site(
        "<h1>Oar</h1><p>Good oar, £20.</p><p>You must be logged in to post a comment.</p>"
    ),
    "closed comments in Chinese": site("<h1>通知</h1><p>每杯咖啡10元。</p><p>请登录后发表评论。</p>"),
    "a newsletter": site("<h1>Ferry</h1><p>No ferry today. Subscribe to read our newsletter.</p>"),
    "a club beside its login box": site(f"<h1>Sailing</h1><p>Members meet on Fridays.</p>{LOGIN_BOX}"),
    "an entry form": site(
        "<h1>Sign up to the regatta</h1><p>The race starts at noon.</p><form><input type=email></form>"
    ),
    "a way in": site(
        "<h1>Вход в музей</h1><p>Музей открыт с десяти.</p><input type=email><button>Подписаться</button>"
    ),
    "a house": site("<h1>404 Mill Lane</h1><p>Two bedrooms, £900 a month.</p><a href=/>Home</a>"),
    "a year": site("<h1>410</h1><p>Rome was sacked.</p>"),
    "parcels": site(
        "<h1>Parcels</h1><p>Tracking data is renewed hourly.</p><button>Track</button><button>Clear</button>"
    ),
    "partners": site("<h1>Partners</h1><p>Our partners run the ferry.</p><a href=/a>Acceptable use</a>"),
    "a reading": site("<h1>Humidity</h1><p>85%</p>"),
    "a URL and its map": site(
        "<h1>Contact</h1><p>12 Mill Lane</p><iframe src=https://maps.example/embed height=450></iframe>"
    ),
    "a list of links": site("<main><h1>Boats</h1><a href=/a>Ketch</a> <a href=/b>Yawl</a></main>"),
}
KINDS = (("blocked", BLOCKED), ("no_content", MISSING), ("javascript_required", SHELLS))


@pytest.mark.parametrize(
    ("kind", "page"), [pytest.param(kind, page, id=name) for kind, all in KINDS for name, page in all.items()]
)
def test_a_wall_is_an_error_of_its_kind(library, kind, page):
    with pytest.raises(VeraError) as caught:
        library.extract(page)
    assert caught.value.kind == kind


@pytest.mark.parametrize("name", REAL)
def test_a_page_that_resembles_a_wall_is_read(library, name):
    assert library.extract(REAL[name]).content


def test_a_selector_reads_the_text_of_a_wall(library):
    assert "Try the search." in library.extract(MISSING["named"], selector="body").content
    assert "papers" in library.extract(BLOCKED["sign-in"], selector="p").content


def test_a_plea_for_scripts_does_not_displace_a_short_post(library):
    plea = (
        "We have detected that JavaScript is disabled in this browser, so please enable it, or switch. " * 2
    )
    page = f"<body><noscript><p>{plea}</p></noscript><div><span>Back at noon.</span></div>{SCRIPT}"
    assert library.extract(page).content == "Back at noon."
