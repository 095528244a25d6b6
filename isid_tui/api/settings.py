"""The settings of a collection, in the form that the user provides."""

from collections.abc import Sequence
from dataclasses import dataclass

from isid_tui.engine.index.tag_index import Scope
from isid_tui.engine.numeric import calendar
from isid_tui.engine.numeric.arrays import UNDATED
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Stemming, Subjects, parse_enum
lazy from isid_tui.engine.text.stop_words import list_language_codes


@dataclass(frozen=True)
class Settings:
    """`since` and `until` are inclusive periods such as 2011 or 2011-03. `private=False` excludes private posts."""

    stemming: Stemming | str = Stemming.PLURALS
    support: int | None = None
    since: str | None = None
    until: str | None = None
    private: bool = True
    exact_urls: bool = False
    # By default: tags, or words where under a third of the posts have tags.
    subjects: Subjects | str | None = None
    # The zone in which days and periods begin. By default: the one that is stored for the library, or UTC.
    timezone: str | None = None
    # The ISO 639-1 codes of the languages of titles and notes, as in "de,ru" or ["de", "ru"]. By default: detected.
    languages: str | Sequence[str] | None = None

    def parse_subjects(self) -> Subjects | None:
        """Returns `subjects` as an enum member, or None for automatic selection."""
        return parse_enum(Subjects, self.subjects, "subjects") if self.subjects else None

    def build_scope(self) -> Scope:
        """Converts the settings to the engine's `Scope`. Raises IsidError if a value is invalid."""
        days = self._parse_date_range()
        stemming = parse_enum(Stemming, self.stemming, "stemming")
        return Scope(stemming, days, self.private, self.exact_urls, languages=self._parse_languages())

    def _parse_languages(self) -> tuple[str, ...]:
        if not self.languages:
            return ()
        items = self.languages if isinstance(self.languages, list | tuple | set) else [self.languages]
        codes = sorted({code for item in items for code in str(item).lower().replace(",", " ").split()})
        supported_codes = list_language_codes()
        for code in codes:
            if code not in supported_codes:
                raise IsidError(f"Unknown language code {code!r}. Use ISO 639-1 codes: {', '.join(supported_codes)}.")
        return tuple(codes)

    def _parse_date_range(self) -> calendar.DaySpan | None:
        if not self.since and not self.until:
            return None
        first = calendar.parse_day_span(self.since).first if self.since else 0
        last = calendar.parse_day_span(self.until).last if self.until else UNDATED - 1
        if first > last:
            raise IsidError(f"The range ends ({self.until}) before it starts ({self.since}). Swap them.")
        return calendar.DaySpan(first, last)
