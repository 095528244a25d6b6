"""Pages are decoded by the WHATWG rules."""

import codecs

import pytest
from synthetic_web import Reply, build_article

WESTERN = "The walrus’s “café” on the ice costs €5, and the fishermen pay it."
CHINESE = "朱镕基说，海象在冰上睡觉，渔民们从船上看着它。"
JAPANESE = "①セイウチは氷の上で眠り、漁師たちは船からそれを見ています。"
KOREAN = "똠방각하는 얼음 위에서 자는 바다코끼리를 바라봅니다."
RUSSIAN = "Морж спит на льду, а рыбаки смотрят на него со своих лодок."
HTTP_EQUIV = b'<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">'


@pytest.mark.parametrize(
    ("charset", "prefix", "sentence", "encoding"),
    [
        pytest.param("iso-8859-1", codecs.BOM_UTF8, WESTERN, "utf-8", id="utf-8 BOM over header"),
        pytest.param("utf-8", codecs.BOM_UTF16_LE, WESTERN, "utf-16-le", id="utf-16-le BOM over header"),
        pytest.param("utf-8", codecs.BOM_UTF16_BE, WESTERN, "utf-16-be", id="utf-16-be BOM over header"),
        pytest.param("gb2312", b"", CHINESE, "gbk", id="gb2312"),
        pytest.param("ISO-8859-1", b"", WESTERN, "cp1252", id="iso-8859-1"),
        pytest.param("us-ascii", b"", WESTERN, "cp1252", id="us-ascii"),
        pytest.param("shift_jis", b"", JAPANESE, "cp932", id="shift_jis"),
        pytest.param("euc-kr", b"", KOREAN, "cp949", id="euc-kr"),
        pytest.param(None, b'<meta charset="gb2312">', CHINESE, "gbk", id="meta charset"),
        pytest.param(None, HTTP_EQUIV, RUSSIAN, "koi8-r", id="meta http-equiv"),
        pytest.param("nonsense", HTTP_EQUIV, RUSSIAN, "koi8-r", id="meta over unknown label"),
        pytest.param("windows-1251", HTTP_EQUIV, RUSSIAN, "cp1251", id="header over meta"),
        pytest.param(None, b'<!-- <meta charset="gbk"> -->' + HTTP_EQUIV, RUSSIAN, "koi8-r", id="meta in comment"),
        pytest.param(None, b'<meta charset="utf-16">', WESTERN, "utf-8", id="meta utf-16"),
        pytest.param(None, b'<?xml version="1.0" encoding="koi8-r"?>', RUSSIAN, "koi8-r", id="xml declaration"),
        pytest.param(None, b"", RUSSIAN, "utf-8", id="undeclared utf-8"),
        pytest.param(None, b"", RUSSIAN, "cp1251", id="undeclared windows-1251"),
    ],
)
def test_a_page_is_decoded_as_in_a_browser(web, charset, prefix, sentence, encoding):
    content_type = f"text/html; charset={charset}" if charset else "text/html"
    web.serve(
        "a.test/page", Reply(headers={"Content-Type": content_type}, body=prefix + build_article(sentence, encoding))
    )
    assert web.fetch("a.test/page") == {"kept": 1}
    assert sentence in web.read_texts()[0]
