"""Posts.xml from a Stack Exchange dump. Each question is a post of its asker."""

import os
import re
from collections.abc import Iterator

from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.strict_xml import XmlReader
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import RawBatch, batch_records
from isid_tui.text.escaping import pluralize

_LAYOUT = Layout("Stack Exchange", roles=build_tool_roles(), text_is_html=True, is_internal=True)
_QUESTION_TYPE_ID = "1"
# The file does not name its site, but the archive that it comes in does.
_SITE = re.compile(
    r"((?:[a-z0-9]+\.)*(?:(?:stackexchange|stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com"
    r"|mathoverflow\.net))[^/]*/[^/]*$"
)


class _PostsReader(XmlReader):
    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        site = _SITE.search(os.path.abspath(context.dump.name))
        self._url_prefix = f"https://{site[1]}/questions/" if site else ""
        self.non_question_count = 0

    def handle_start(self, name: str, attributes: dict[str, str]) -> None:
        if name != "row":
            return
        if attributes.get("PostTypeId", _QUESTION_TYPE_ID) != _QUESTION_TYPE_ID:
            self.non_question_count += 1
            return
        post_id = attributes.get("Id")
        record = {
            "url": post_id and self._url_prefix + post_id,
            "user": attributes.get("OwnerUserId") or attributes.get("OwnerDisplayName"),
            "title": attributes.get("Title"),
            "tags": re.findall(r"[^<>|]+", attributes.get("Tags", "")),  # <a><b>, or |a|b| in later dumps.
            "time": attributes.get("CreationDate"),
            "text": attributes.get("Body"),
            "score": attributes.get("Score"),
            "deleted": attributes.get("DeletionDate"),
        }
        self.pending_records.append((self.line, record))


def _read_questions(sample: FileSample) -> Iterator[RawBatch]:
    reader = _PostsReader(sample.context)
    yield from batch_records(reader.iter_records(), _LAYOUT)
    # They are not listed as skipped, since a large site has tens of millions.
    if reader.non_question_count:
        sample.context.add_warning(
            f"Only questions have tags, so {pluralize(reader.non_question_count, 'other row')} went unread."
        )


STACK_EXCHANGE = InputFormat(
    "XML", lambda sample: sample.root_element == "posts" and re.search(r"<row\s", sample.head), _read_questions
)
