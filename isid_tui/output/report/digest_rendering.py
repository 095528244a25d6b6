"""Renders a digest as Markdown or HTML."""

import re
from collections.abc import Iterator

from isid_tui.model.settings import make_invalid_choice_error
from isid_tui.output.report.digest_model import Digest, DigestSection
from isid_tui.output.report.templating import render_template
from isid_tui.output.terminal.formatting import format_link_attribution
from isid_tui.text.escaping import escape_markdown
from isid_tui.text.markdown_links import format_markdown_link, format_markdown_text

_MAX_NOTE_LENGTH = 280
_COMPLETE_SENTENCES = re.compile(r".*(?:[.!?][\"”')]?(?= )|[。！？])")


def render_digest(content: Digest, form: str = "markdown") -> str:
    """Returns `content` as text. `form` is "markdown" or "html"."""
    if form == "markdown":
        return "\n".join(_iter_markdown_lines(content)).rstrip()
    if form != "html":
        raise make_invalid_choice_error("form", form, ["markdown", "html"])
    return render_template(
        "digest.html",
        title=content.title,
        subtitle=content.introduction,
        privacy_note=content.privacy_note,
        sections=content.sections,
        format_attribution=format_link_attribution,
        truncate_note=_truncate_note,
    )


def _truncate_note(note: str) -> str:
    """Returns `note` as one line, truncated to `_MAX_NOTE_LENGTH` at a sentence boundary if there is one."""
    note = " ".join(note.split())
    if len(note) <= _MAX_NOTE_LENGTH:
        return note
    prefix = note[:_MAX_NOTE_LENGTH]
    sentences = _COMPLETE_SENTENCES.match(prefix)
    return sentences[0] if sentences else f"{prefix.rpartition(' ')[0] or prefix}…"


def _iter_markdown_lines(content: Digest) -> Iterator[str]:
    yield f"# {escape_markdown(content.title)}\n"
    yield f"{escape_markdown(content.introduction)}\n"
    for section in content.sections:
        yield from _iter_section_lines(section)
    if content.privacy_note:
        yield f"*{content.privacy_note}*"


def _iter_section_lines(section: DigestSection) -> Iterator[str]:
    yield f"## {escape_markdown(section.name)}\n"
    if section.sentence:
        yield f"{escape_markdown(section.sentence)}\n"
    yield from (f"- {escape_markdown(line)}" for line in section.lines)
    for link in section.links:
        attribution = escape_markdown(format_link_attribution(link))
        yield f"- {format_markdown_link(link['url'], link['title'])}{attribution and f' ({attribution})'}"
        if note := _truncate_note(link["notes"]):
            yield f"  > {format_markdown_text(note)}"
    if section.lines or section.links:
        yield ""
