"""The patcher of each format."""

from collections.abc import Callable

from isid_tui.documents.patchers.csv_table import CsvPatcher
from isid_tui.documents.patchers.firefox_json import FirefoxJsonPatcher
from isid_tui.documents.patchers.interface import Patcher
from isid_tui.documents.patchers.karakeep_json import KarakeepJsonPatcher
from isid_tui.documents.patchers.list_html import ListHtmlPatcher
from isid_tui.documents.patchers.netscape_html import NetscapeHtmlPatcher
from isid_tui.documents.patchers.pinboard_json import PinboardJsonPatcher
from isid_tui.documents.patchers.posts_xml import PostsXmlPatcher
from isid_tui.documents.patchers.xbel import XbelPatcher
from isid_tui.documents.source import SourceDocument
from isid_tui.model.entries import DocumentFormat

PATCHERS: frozendict[DocumentFormat, Callable[[SourceDocument], Patcher]] = frozendict(
    {
        DocumentFormat.NETSCAPE_HTML: NetscapeHtmlPatcher,
        DocumentFormat.LIST_HTML: ListHtmlPatcher,
        DocumentFormat.PINBOARD_JSON: PinboardJsonPatcher,
        DocumentFormat.POSTS_XML: PostsXmlPatcher,
        DocumentFormat.FIREFOX_JSON: FirefoxJsonPatcher,
        DocumentFormat.KARAKEEP_JSON: KarakeepJsonPatcher,
        DocumentFormat.XBEL: XbelPatcher,
        DocumentFormat.CSV: CsvPatcher,
    }
)
