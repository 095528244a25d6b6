"""Hashtags in text. Several may be joined without spaces, as in #bread#rye."""

import re

# \w lacks the combining marks of decomposed Latin, Arabic, Indic scripts and Thai.
_TAG = r"(?:[\w/+\-\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0eff]++|\.(?=\w))++"
_HASHTAG_RUN = re.compile(rf"(?<![^\s,，、])(?:#(?=\w){_TAG})++")
_LETTER = re.compile(r"[^\W\d]")


def extract_hashtags(text: str) -> tuple[list[str], str]:
    """Returns the hashtags in `text`, and the remaining text. A number such as #12 is no hashtag."""
    if "#" not in text:
        return [], text
    tags: list[str] = []

    def collect_tags(match: re.Match[str]) -> str:
        if not _LETTER.search(match[0]):
            return match[0]
        tags.extend(match[0][1:].split("#"))
        return ""

    return tags, _HASHTAG_RUN.sub(collect_tags, text)


def split_tag_cell(text: str, splits_on_spaces: bool = False) -> list[str]:
    """Splits a text that holds only tags: hashtags, or names between commas or semicolons."""
    hashtags, remaining_text = extract_hashtags(text)
    if hashtags and not remaining_text.strip(" ,;，、"):
        return hashtags
    names = re.split("[,;，、]", text)
    return text.split() if splits_on_spaces and len(names) == 1 else names
