"""Write a seeded, synthetic dump shaped like the ISID paper's corpus, at any size.

    python -m benchmarks.generate dump.csv --posts 4300000

Each URL belongs to a subject and has a few tags of its own. A post draws from those, from the subject's tags, from
the most frequent tags and from a long tail. Titles and notes mix stop words, the subject's words and another long tail.
Some pages are saved under several URLs, and some belong to a burst of a few days.

The dump is written in chunks, so its size is not bounded by memory.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

PAPER_POSTS = 4_300_000
CHUNK_SIZE = 1_000_000
START_TIMESTAMP = 1_104_537_600
DURATION_DAYS = 3 * 365
SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
STOP_WORDS = "the of a to and in for with on is how your from this that it why new using an you we not are".split()
NOTE_FRACTION = 0.2
_DURATION_SECONDS = DURATION_DAYS * 86_400
# Variants of a URL: the prefix before its host, the suffix after its path, and the fraction of posts that use it.
_URL_VARIANTS = [
    ("https://", "", 0.96),
    ("http://", "", 0.015),
    ("https://www.", "", 0.01),
    ("https://", "/", 0.01),
    ("https://", "?utm_source=feed", 0.005),
]
_BURST_URL_FRACTION = 0.01
_BURST_DAYS = 3


def hash_to_fraction(numbers: np.ndarray, salt: int) -> np.ndarray:
    """Hashes each number to a fraction in [0, 1), so that a URL has the same properties in every chunk."""
    mixed = (numbers.astype(np.uint64) + np.uint64(salt * 1_000_003)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) / 2.0**53


def sample_power_law(fractions: np.ndarray, size: int, exponent: float, offset: float) -> np.ndarray:
    """Maps uniform `fractions` to ranks below `size`, with probability proportional to (rank + offset) ** -exponent."""
    low, high = offset ** (1 - exponent), (size + offset) ** (1 - exponent)
    return np.minimum(((low + fractions * (high - low)) ** (1 / (1 - exponent)) - offset).astype(np.int64), size - 1)


def build_vocabulary(size: int) -> list[str]:
    words: list[str] = []
    for number in range(size):
        digits = np.base_repr(number * 7 + 40, 36)
        word = "".join(SYLLABLES[(int(digit, 36) * 2 + index) % 80] for index, digit in enumerate(digits)) + "n"
        variant = {17: words[number // 3] + "s", 41: words[number // 3].title()} if number > 2 else {}
        words.append(variant.get(number % 50, word))
    return words


def _concatenate_strings(*parts: object) -> pa.Array:
    texts = [pa.array(part).cast(pa.string()) if isinstance(part, np.ndarray) else part for part in parts]
    return pc.binary_join_element_wise(*texts, "")


class CommunityGenerator:
    """Generates posts. The user, URL, word and subject counts are derived from the total count, `posts`."""

    def __init__(self, posts: int, seed: int, note_fraction: float) -> None:
        self._random = np.random.default_rng(seed)
        self._note_fraction = note_fraction
        scale = posts / PAPER_POSTS
        self._user_count = max(30, int(205_000 * scale))
        self._url_count = max(100, int(2_250_000 * scale))
        self._vocabulary_size = int(390_000 * scale**0.7) + 200
        self._subject_count = int(1_500 * min(scale, 1) ** 0.5) + 5
        self._burst_count = int(300 * scale**0.5) + 1
        self._words = pa.array(build_vocabulary(self._vocabulary_size) + STOP_WORDS)

    def generate_posts(self, count: int) -> pa.Table:
        random = self._random
        url = sample_power_law(random.random(count), self._url_count, 0.82, 30.0)
        subject = sample_power_law(hash_to_fraction(url, 1), self._subject_count, 0.85, 6.0)
        burst = np.where(
            hash_to_fraction(url, 7) < _BURST_URL_FRACTION,
            (hash_to_fraction(url, 8) * self._burst_count).astype(np.int64),
            -1,
        )
        return pa.table(
            {
                "user": _concatenate_strings(
                    "user", sample_power_law(random.random(count), self._user_count, 0.8, 40.0)
                ),
                "url": self._generate_urls(url, subject),
                "title": self._generate_titles(url, subject, burst),
                "tags": self._generate_tags(url, subject),
                "time": pa.array(
                    START_TIMESTAMP + (self._generate_times(url, burst) * _DURATION_SECONDS).astype(np.int64),
                    pa.timestamp("s"),
                ),
                "notes": self._generate_notes(subject),
            }
        )

    def _sample_subject_words(self, subject: np.ndarray, fractions: np.ndarray) -> np.ndarray:
        index = sample_power_law(fractions, 60, 1.2, 2.0)
        return sample_power_law(
            hash_to_fraction(subject * 64 + index, 3), min(self._vocabulary_size, 30_000), 1.02, 4.0
        )

    def _join_words(self, word: np.ndarray, sizes: np.ndarray) -> pa.Array:
        offsets = np.append(0, np.cumsum(sizes)).astype(np.int32)
        return pc.binary_join(pa.ListArray.from_arrays(offsets, self._words.take(word)), " ")

    def _generate_urls(self, url: np.ndarray, subject: np.ndarray) -> pa.Array:
        prefixes, suffixes, probabilities = zip(*_URL_VARIANTS, strict=True)
        variant = self._random.choice(len(_URL_VARIANTS), len(url), p=probabilities)
        site = sample_power_law(hash_to_fraction(url, 6), self._url_count // 8 + 1, 0.95, 3.0)
        path_word = self._words.take(self._sample_subject_words(subject, hash_to_fraction(url * 16, 2)))
        prefix, suffix = pa.array(prefixes).take(variant), pa.array(suffixes).take(variant)
        return _concatenate_strings(prefix, "site", site, ".example.org/", path_word, "/", url, suffix)

    def _generate_tags(self, url: np.ndarray, subject: np.ndarray) -> pa.Array:
        sizes = np.minimum(1 + self._random.negative_binomial(2.2, 0.42, len(url)), 25)
        post = np.repeat(np.arange(len(url)), sizes)
        component_draw, rank_draw = self._random.random((2, len(post)))
        url_fractions = hash_to_fraction(url[post] * 16 + sample_power_law(rank_draw, 9, 0.7, 2.0), 2)
        tag = self._sample_subject_words(subject[post], np.where(component_draw < 0.5, url_fractions, rank_draw))
        tag = np.where(component_draw > 0.78, sample_power_law(rank_draw, self._vocabulary_size, 0.97, 3.0), tag)
        post, tag = np.divmod(np.unique(post * self._vocabulary_size + tag), self._vocabulary_size)
        return self._join_words(tag, np.bincount(post, minlength=len(url)))

    def _sample_text_words(
        self, subject: np.ndarray, component_draw: np.ndarray, rank_draw: np.ndarray, stop_word_fraction: float
    ) -> np.ndarray:
        word = np.where(
            component_draw > 0.75,
            self._sample_subject_words(subject, rank_draw),
            sample_power_law(rank_draw, self._vocabulary_size, 1.05, 20.0),
        )
        return np.where(
            component_draw < stop_word_fraction,
            self._vocabulary_size + sample_power_law(rank_draw, len(STOP_WORDS), 0.9, 2.0),
            word,
        )

    def _generate_titles(self, url: np.ndarray, subject: np.ndarray, burst: np.ndarray) -> pa.Array:
        """Returns one title of 3 to 10 words per URL. If `burst` >= 0, the first word identifies the burst."""
        sizes = 3 + (hash_to_fraction(url, 5) * 8).astype(np.int64)
        post = np.repeat(np.arange(len(url)), sizes)
        offsets = np.cumsum(sizes) - sizes
        token_key = url[post] * 16 + np.arange(len(post)) - offsets[post]
        word = self._sample_text_words(
            subject[post], hash_to_fraction(token_key, 9), hash_to_fraction(token_key, 10), stop_word_fraction=0.35
        )
        word[offsets[burst >= 0]] = self._vocabulary_size - 1 - burst[burst >= 0]
        return pc.ascii_capitalize(self._join_words(word, sizes))

    def _generate_notes(self, subject: np.ndarray) -> pa.Array:
        has_note = self._random.random(len(subject)) < self._note_fraction
        sizes = has_note * (3 + self._random.negative_binomial(2, 0.14, len(subject)))
        component_draw, rank_draw = self._random.random((2, sizes.sum()))
        return self._join_words(
            self._sample_text_words(np.repeat(subject, sizes), component_draw, rank_draw, stop_word_fraction=0.5), sizes
        )

    def _generate_times(self, url: np.ndarray, burst: np.ndarray) -> np.ndarray:
        """Returns times in [0, 1). The rate grows linearly; a third of the posts come soon after their URL appears."""
        random = self._random
        early_times = (np.sqrt(hash_to_fraction(url, 4)) + random.exponential(0.01, len(url))) % 1
        baseline = np.where(random.random(len(url)) < 0.33, early_times, np.sqrt(random.random(len(url))))
        burst_times = np.sqrt(hash_to_fraction(burst + 1, 11)) + random.exponential(
            _BURST_DAYS / DURATION_DAYS, len(url)
        )
        return np.where(burst >= 0, burst_times % 1, baseline)


def generate_chunks(
    posts: int, seed: int, community_size: int | None = None, note_fraction: float = NOTE_FRACTION
) -> Iterator[pa.Table]:
    """Yields `posts` rows in chunks. The user and URL counts scale with `community_size` (default: `posts`)."""
    community = CommunityGenerator(community_size or posts, seed, note_fraction)
    return (community.generate_posts(min(CHUNK_SIZE, posts - start)) for start in range(0, posts, CHUNK_SIZE))


def generate_dump(
    path: Path, posts: int, seed: int = 1, community_size: int | None = None, note_fraction: float = NOTE_FRACTION
) -> Path:
    chunks = generate_chunks(posts, seed, community_size, note_fraction)
    first_chunk = next(chunks)
    if path.suffix == ".parquet":
        writer = pyarrow.parquet.ParquetWriter(path, first_chunk.schema, compression="zstd")
    else:
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        writer = pyarrow.csv.CSVWriter(path, first_chunk.schema, write_options=options)
    with writer:
        writer.write_table(first_chunk)
        for chunk in chunks:
            writer.write_table(chunk)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, help="a .csv or .parquet file")
    parser.add_argument("--posts", type=int, default=PAPER_POSTS)
    parser.add_argument("--seed", type=int, default=1)
    generate_dump(**vars(parser.parse_args()))
