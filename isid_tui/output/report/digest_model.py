"""A digest as data. It is built once, may be edited, and is rendered as Markdown or HTML."""

from dataclasses import dataclass, field

from isid_tui.model.rows import NotedUrlRow


@dataclass(frozen=True)
class DigestSection:
    """`sentence` says what kind of section it is. `lines` are list items that are not links."""

    name: str
    sentence: str
    links: list[NotedUrlRow] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Digest:
    """`privacy_note` says whether private data is included, or is empty if the collection has none."""

    title: str
    introduction: str
    sections: list[DigestSection]
    privacy_note: str = ""
