"""The names that people give to the columns of a file of pairs, and what each means."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection

from clinsts_core.errors import InputError

PAIR_ROLES = (
    "id",
    "sentence1",
    "sentence2",
    "score",
    "score_source",
    "split",
    "rater",
    "excluded_reason",
    "score_scale",
    "source_hash",
)
# These mean something only beside a rater column. In any other file they are metadata.
RATING_ROLES = (
    "reference_score",
    "time",
    "comment",
    "skipped",
    "seconds",
    "purpose",
    "drawn",
    "blind",
    "revision",
    "latest",
    "guideline_version",
)
ROLES = PAIR_ROLES + RATING_ROLES
METADATA_PREFIX = "metadata."

_TEXT = "sentences?|sent|text|s|string|phrase|term|question|satz|frase|文|文章|テキスト|センテンス"
_RATER = "rater|annotator|judge|coder|reviewer|評価者|評定者|判定者|アノテータ|アノテーター"
_OTHER_NAMES = {
    "id": "pairid|ペアid|文ペアid|sentencepairid",
    "sentence1": f"(?:{_TEXT})(?:0?1|a|one|left)(?:text)?"
    f"|(?:first|left)(?:{_TEXT})|premise|第1文|1文目",
    "sentence2": f"(?:{_TEXT})(?:0?2|b|two|right)(?:text)?"
    f"|(?:second|right)(?:{_TEXT})|hypothesis|第2文|2文目",
    "score": "scores|labels?|rating|gold|gs|sim|sts|(?:similarity|relatedness)(?:score|label)?"
    "|similarité|similitud|ähnlichkeit"
    "|(?:gold|sim|sts)(?:score|label|standard)"
    "|類似度(?:スコア)?|スコア|点数|得点|評点|評価値?|ラベル",
    "split": "datasplit|分割",
    "rater": f"(?:{_RATER})(?:id|name|名)?",
    "time": "timestamp|ratedat|評価日時",
    "comment": "comments|コメント",
}
_ROLE_PATTERNS = {role: re.compile(pattern) for role, pattern in _OTHER_NAMES.items()}
_RATER_COLUMN = re.compile(
    rf"(?:{_RATER})(?:[_ .\-:(]+(.+?)|(\d+|(?-i:[A-Z])|(?<=[^a-z])\w+?))\)?"
    r"(?:[_ .\-:]+(?:score|rating)|の?(?:スコア|点数|評点))?",
    re.IGNORECASE,
)
_ABOUT_RATERS = re.compile(
    r"(?:.*[_ ])?(?:ids?|names?|count|total|sum|mean|average|avg|median|mode|sd|std|stdev|variance"
    r"|range|diff|difference|(?:dis)?agreement|consensus|comments?|notes?|time|date|seconds"
    r"|confidence|role|type|experience)|.*(?:数|平均|合計|差|コメント|備考|時間|日時|確信度)",
    re.IGNORECASE,
)
_REMARK = re.compile(r"[(\[][^)\]]{2,}[)\]]\s*$| [01] ?[-–~] ?\d+\s*$")
_RANGE = re.compile(r"(?<![\d.-])([01]) ?(?:[-–~〜]|to) ?(\d{1,3})(?![\d.-])")
_SPLIT_WORDS = {
    "train": ("train", "training", "学習", "訓練"),
    "dev": ("dev", "development", "val", "valid", "validation", "検証", "開発"),
    "test": ("test", "testing", "テスト", "評価"),
}
_SPLITS = {word: split for split, words in _SPLIT_WORDS.items() for word in words}


def folded(name: str) -> str:
    """Without case, width, spacing or a remark in brackets: "Score (0-5)" is "score"."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", _REMARK.sub("", name))


_OWN_NAMES = {folded(role): role for role in ROLES}


def role_of(name: str) -> str | None:
    short = folded(name)
    matches = (role for role, pattern in _ROLE_PATTERNS.items() if pattern.fullmatch(short))
    return _OWN_NAMES.get(short) or next(matches, None)


def rater_of(name: str) -> str | None:
    """Whose ratings a column such as `rater_a` or `Annotator 2` holds."""
    match = _RATER_COLUMN.fullmatch(unicodedata.normalize("NFKC", name).strip())
    if match is None or role_of(name) is not None:
        return None
    rater = (match[1] or match[2]).strip()
    return None if _ABOUT_RATERS.fullmatch(rater) else rater


def is_about_raters(name: str) -> bool:
    """Such as `rater_sd`, which could be someone's initials too."""
    name = unicodedata.normalize("NFKC", name).strip()
    return bool(_RATER_COLUMN.fullmatch(name)) and rater_of(name) is None


def range_in(name: str) -> tuple[int, int] | None:
    """The scale that a heading such as "Score (0-4)" states."""
    match = _RANGE.search(unicodedata.normalize("NFKC", name))
    return None if match is None else (int(match[1]), int(match[2]))


def split_named(word: str) -> str | None:
    return _SPLITS.get(word) or _SPLITS.get(folded(word))


def parse_split(word: str) -> str:
    split = split_named(word)
    if split is None:
        raise InputError(f"'{word}' is not a split.", "Use train, dev or test.")
    return split


def exported_name(name: str, own_columns: Collection[str]) -> str:
    """The heading for a piece of metadata, marked if an import would take it for anything else."""
    role = role_of(name)
    if role in RATING_ROLES and "rater" not in own_columns:
        role = None
    is_taken = role is not None and (role not in own_columns or folded(name) == folded(role))
    if is_taken or rater_of(name) or name.startswith(METADATA_PREFIX):
        return METADATA_PREFIX + name
    return name
