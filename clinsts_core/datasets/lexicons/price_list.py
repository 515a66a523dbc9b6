"""Japan's drug price list (薬価基準収載品目リスト): each product's name and its ingredients."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from clinsts_core.datasets.lexicons.entries import Entries
from clinsts_core.medication.lexicon import Agents, bundled_lexicon, name_key
from clinsts_core.medication.names import agents_named
from clinsts_core.medication.words import KATAKANA

PRODUCT_COLUMN = "品名"
INGREDIENT_COLUMN = "成分名"

_ASIDES = re.compile(r"「[^「」]*」|\([^()]*\)|\[[^\[\]]*\]|〔[^〔〕]*〕|“[^“”]*”|\"[^\"]*\"")
# A product's name ends where its form or strength begins, which the parser reads for itself.
_FORM_OR_STRENGTH = re.compile(
    r"配合|(?:od|口腔内崩壊|徐放|腸溶|チュアブル|舌下|[腟膣])?錠|(?:徐放|腸溶|軟)?カプセル|顆粒|細粒|散(?![一-鿿]|エキス)|"
    r"(?:ドライ)?シロップ|エキス|(?:点滴)?[静筋]注|皮下注|注|点[滴眼鼻耳]|眼?軟膏|クリーム|ローション|ゲル$|ゼリー|"
    r"テープ|パップ|パッチ|貼付|坐[剤薬]|[内外]用|内服|経口|吸入|輸?液|スプレー|エアゾール|原末|"
    r"(?<![a-z0-9-])[0-9]|[0-9][0-9.,]*(?:[mμ]?g|%|ml|単位)"
)
_SALT = re.compile(
    rf"(?<={KATAKANA}{{4}}) ?(?:(?:塩酸|硫酸|酢酸|リン酸|クエン酸|酒石酸|"
    r"臭化水素酸|[ベメト]シル酸|マレイン酸|フマル酸|コハク酸)塩"
    r"|ナトリウム|カリウム|臭化物|塩化物)?(?:水和物)?$"
)
_SHORTEST_NAME = 3


def read_price_list(source: str, products: Iterable[tuple[str, str]]) -> Entries:
    """`products` gives each row's 品名 and 成分名."""
    rows = [(_stem(product), _bare(ingredient)) for product, ingredient in products]
    rows = [row for row in dict.fromkeys(rows) if row[1]]
    english = _english_by_brand(rows)
    ingredients = {ingredient: _agents(ingredient, english) for _, ingredient in rows}
    meanings: dict[str, set[Agents]] = defaultdict(set)
    for name, ingredient in rows:
        meanings[name].add(ingredients[ingredient])
    # A name that products with different ingredients share says nothing for certain.
    names = {name: found.pop() for name, found in meanings.items() if len(found) == 1}
    names |= {name: agents for name, agents in ingredients.items() if not _has_form(name)}
    kept = {name: agents for name, agents in names.items() if len(name) >= _SHORTEST_NAME}
    return Entries(source, "Japan's drug price list", kept)


def _stem(product: str) -> str:
    name = re.sub(r"^[0-9.]+% ?", "", _bare(product))
    end = _FORM_OR_STRENGTH.search(name, 2)
    return name[: end.start() if end else None].strip(" ・-")


def _english_by_brand(rows: list[tuple[str, str]]) -> dict[str, str]:
    """A known brand shows that a known name with an unusual salt after it is still that drug."""
    known = bundled_lexicon().names
    english = {}
    for name, ingredient in rows:
        for part in ingredient.split("・") if name in known else ():
            for length in range(_SHORTEST_NAME, len(part)):
                agents = known.get(part[:length], ())
                if len(agents) == 1 and agents[0] in known[name]:
                    english[part] = agents[0]
    return english


def _has_form(name: str) -> bool:
    return _FORM_OR_STRENGTH.search(name, 2) is not None


def _bare(name: str) -> str:
    return _ASIDES.sub("", name_key(name)).strip()


def _agents(ingredient: str, english: dict[str, str]) -> Agents:
    """In English where the bundled lexicon knows the drug, else in Japanese without its salt."""
    agents: list[str] = []
    for part in filter(None, map(str.strip, ingredient.split("・"))):
        fallback = english.get(part) or _SALT.sub("", part, count=1)
        agents += agents_named(part, bundled_lexicon()) or [fallback]
    return tuple(dict.fromkeys(agents))
