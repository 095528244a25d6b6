"""Maps British and American spellings of a word to one key, by general orthographic rules."""

import re
from collections.abc import Sequence

# (pattern, replacement) pairs. The required context before a suffix excludes one-syllable words such as four, prise
# and filling, whose shortened forms are other words.
_RULES = (
    (r"(?<=[a-z]{3})([iy])s(?=e|ing|ation|abl)", r"\1z"),
    (r"(?:(?<=[aeiou][^aeiou\W])|(?<=[aeiou][^aeiou\W]{2})|(?<=avi|ghb))our", "or"),
    (r"(?<=[a-z]{2}[bgtv])(?<!timb)re(?=s?\b)", "er"),
    (r"(?<=[a-z]{3})ogue", "og"),
    (r"(?:(?<=[a-z]{3}[eio])|(?<=[iu][ae]))ll(?=ing|ed|er|or|ous|ment|\b)", "l"),
    (r"[ao]e(?=[a-z]{3})", "e"),
    (r"(?<=lic|def|off|ret)ence", "ense"),
    (r"(?<=gra)mme(?=s?\b)", "m"),
    (r"(?<=dg)ement", "ment"),
)
# The common words that no rule covers.
_IRREGULAR_SPELLINGS = frozendict(
    aeroplane="airplane",
    ageing="aging",
    aluminium="aluminum",
    artefact="artifact",
    cosy="cozy",
    doughnut="donut",
    grey="gray",
    jewellery="jewelry",
    mould="mold",
    moustache="mustache",
    plough="plow",
    practise="practice",
    pyjama="pajama",
    sceptic="skeptic",
    sulphur="sulfur",
    tyre="tire",
    yoghurt="yogurt",
)


def normalize_dialect(texts: Sequence[str]) -> list[str]:
    """Returns a key for each of `texts`, which are lowercase. A key need not be a correct spelling."""
    if not texts:
        return []
    # One pass over the joined text for each rule is much faster than one for each rule and text.
    joined = "\n".join(text.replace("\n", " ") for text in texts)
    for british, american in _IRREGULAR_SPELLINGS.items():
        joined = joined.replace(british, american)
    for pattern, replacement in _RULES:
        joined = re.sub(pattern, replacement, joined)
    return joined.split("\n")
