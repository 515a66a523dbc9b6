"""Word lists for English and Japanese. Japanese verbs are in UniDic's dictionary form."""


def _forms(listing: str) -> dict[str, str]:
    """Reads groups such as "mg milligram | g gram": each form stands for its group's first."""
    return {form: group.split()[0] for group in listing.split("|") for form in group.split()}


STOP_WORDS = frozenset(
    _forms(
        """a an the this that these those it its he him his she her hers they them their we us our
        i me my you your am is are was were be been being has have had having do does did will
        would shall should may might can could of in on at to for from by with as and or but so
        than then there here which who whom whose what when where while also such into about
        為る 居る 有る 成る 事 物 為 因る 於く 対する"""
    )
)
CLITICS = ("'s", "'re", "'ve", "'ll", "'d", "'m")

NUMBER_WORDS = {
    word: digits
    for word, digits in _forms(
        """0 zero 〇 零 | 1 one 一 | 2 two 二 | 3 three 三 | 4 four 四 | 5 five 五 | 6 six 六 |
        7 seven 七 | 8 eight 八 | 9 nine 九 | 10 ten 十 | 11 eleven | 12 twelve | 13 thirteen |
        14 fourteen | 15 fifteen | 16 sixteen | 17 seventeen | 18 eighteen | 19 nineteen |
        20 twenty 二十 | 30 thirty 三十 | 40 forty 四十 | 50 fifty 五十 | 60 sixty 六十 |
        70 seventy 七十 | 80 eighty 八十 | 90 ninety 九十 | 100 hundred 百 | 1000 thousand 千"""
    ).items()
    if word != digits
}

JAPANESE_NEGATING_ENDINGS = frozenset({"ない", "無い", "ず", "ぬ"})
NEGATIONS = frozenset(
    _forms(
        """no not never none neither nor nothing nobody without deny denies denied denying negative
        absent absence unable ない 無い なし 無し 無 非 未 陰性 否定"""
    )
)

SIDES = _forms(
    "left 左 | right 右 | "
    "bilateral bilaterally 両側 両 左右 両眼 両目 両耳 両手 両足 両脚 両腕 両肺"
)

UNITS = _forms(
    """mg milligram milligrams | mcg μg ug microgram micrograms | g gram grams | ng | pg |
    kg kilogram kilograms | lb lbs | ml milliliter milliliters millilitre millilitres cc | dl | μl |
    l liter liters litre litres | mm | cm | m | mmhg | torr | meq | mmol | iu | gy | bpm | kcal |
    unit units 単位 | % percent | ° 度 | tablet tablets tab tabs 錠 | capsule capsules カプセル |
    puff puffs | drop drops 滴 | second seconds sec 秒 | minute minutes min 分 |
    hour hours hr hrs 時間 | day days 日 | week weeks wk 週 週間 |
    month months か月 カ月 ヶ月 ヵ月 ケ月 箇月 | year years yr 年 年間 | 歳 才 | 例 名 人 | 回"""
)
