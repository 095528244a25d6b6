"""Recognizes file extensions and host names among the words of titles."""

import re

# Formats that describe a link and not its subject.
_MEDIA_EXTENSIONS = """avi bmp djvu doc docx epub flac flv gif gz jpeg jpg m4a mkv mobi mov mp3 mp4 odt ogg pdf png ppt
    pptx rar rtf tgz tiff txt wav webm webp xls xlsx zip""".split()
# These are subjects when they stand alone, as in "HTML parsing". js and py are absent, because they end names: node.js.
_SOURCE_EXTENSIONS = "aspx cgi csv exe htm html ipynb json jsp markdown md php rst shtml svg xml yaml yml".split()
_EXTENSIONS = frozenset([*_MEDIA_EXTENSIONS, *_SOURCE_EXTENSIONS])
EXTENSION_PATTERN = "|".join(sorted(_EXTENSIONS))
_CONVENTIONAL_STEMS = frozenset(
    "changelog changes contributing default history icon index license logo news readme".split()
)
# File names that are subjects themselves.
_STANDARD_NAMES = frozenset("ads.txt llms.txt package.json robots.txt security.txt sitemap.xml".split())
# Top-level domains that also end product names (socket.io, asp.net) are absent.
HOST_PATTERN = r"(?:[a-z0-9-]+\.)+(?:com|org|edu|gov|info|br|cn|de|es|eu|fr|it|jp|kr|nl|ru|th|tw|ua|uk)"
_HOST = re.compile(HOST_PATTERN)


def strip_file_extension(word: str) -> str:
    """Returns the folded `word` without its file extensions, or "" for a conventional name such as readme.md."""
    stem, dot, extension = word.rpartition(".")
    if not dot or extension not in _EXTENSIONS or word in _STANDARD_NAMES:
        return word
    return "" if stem in _CONVENTIONAL_STEMS else strip_file_extension(stem.removesuffix(".tar"))


def may_be_product_name(word: str) -> bool:
    """Whether the folded `word` has the form of node.js or snap.svg, and is not a conventional file name."""
    stem, _, extension = word.partition(".")
    return extension in ("js", "svg") and stem.isalnum() and stem not in _CONVENTIONAL_STEMS


def is_format_or_host(word: str) -> bool:
    """Whether the folded `word` names a media format, such as mp4, or a host, such as example.com."""
    return word in _MEDIA_EXTENSIONS or bool(_HOST.fullmatch(word))
