"""Bytes become text as in a browser."""

import pytest

from tests.servers import reply

CHINESE = "港口的水位每小时测量一次，记录已经连续保存了六个冬天。志愿者每周五把读数送到办公室。"
RUSSIAN = "Уровень воды в гавани измеряют каждый час, и записи ведутся уже шесть зим без перерыва."
JAPANESE = "港の水位は一時間ごとに測られており、記録はもう六回の冬にわたって続いています。"
GREEK = "Η στάθμη του νερού στο λιμάνι μετριέται κάθε ώρα, και το αρχείο καλύπτει έξι χειμώνες."


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        (CHINESE, "utf-8", None),
        (RUSSIAN, "utf-8-sig", "windows-1251"),
        (CHINESE, "gb2312", "GB2312"),
        (JAPANESE, "iso-2022-jp", "ISO-2022-JP"),
        (CHINESE, "gb2312", None),
        (JAPANESE, "shift_jis", None),
        (RUSSIAN, "cp1251", None),
        (RUSSIAN, "koi8-r", None),
        (GREEK, "iso-8859-7", None),
    ],
)
def test_the_text_comes_out_as_written(library, text, encoding, label):
    meta = f'<meta http-equiv=Content-Type content="text/html; charset={label}">' if label else ""
    assert library.extract(f"<html>{meta}<p>{text}</p>".encode(encoding)).content == text


@pytest.mark.parametrize(
    ("label", "text"),
    [("", RUSSIAN), ("; charset=utf-8", RUSSIAN), ("; charset=koi8-r", RUSSIAN.encode().decode("koi8-r"))],
)
def test_a_page_and_a_text_are_decoded_alike(library, serve, label, text):
    kinds = ("text/html", "text/plain")
    server = serve({f"/{kind}": reply(RUSSIAN, headers={"Content-Type": kind + label}) for kind in kinds})
    pages = [library.fetch(f"{server.url}/{kind}", allow_private=True) for kind in kinds]
    assert [page.content.split() for page in pages] == [text.split()] * 2
