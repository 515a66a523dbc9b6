"""What raters are told about each score, in English and Japanese."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from clinsts_core.config import asset_path
from clinsts_core.errors import InputError
from clinsts_core.pairs import TOP_SCORE, Scale

# Which of the default's six levels describe a shorter scale, by its number of points.
_LEVELS_OF_SHORT_SCALES = {2: (0, 5), 3: (0, 3, 5), 4: (0, 2, 3, 5), 5: (0, 1, 2, 3, 5)}


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)


class Example(_Frozen):
    first: str
    second: str
    why: str = ""


class Level(_Frozen):
    score: int
    label: str = ""
    definition: str = ""
    examples: tuple[Example, ...] = ()


class Wording(_Frozen):
    """The guideline in one language."""

    introduction: str
    levels: tuple[Level, ...]
    advice: str = ""


class Guideline(_Frozen):
    format: Literal[1] = 1
    en: Wording
    ja: Wording

    @classmethod
    def default(cls, scale: Scale) -> Self:
        """Version 0. Ratings refer to it and no copy is stored, so its words must not change."""
        return cls(en=_default_wording("en", scale), ja=_default_wording("ja", scale))

    def wording(self, language: str) -> Wording:
        return self.ja if language == "ja" else self.en

    def check(self, scale: Scale) -> None:
        for wording in (self.en, self.ja):
            if [level.score for level in wording.levels] != list(scale.points):
                raise InputError(
                    f"The guideline's scores are not those of the scale {scale}.",
                    "Give each score of the scale once, in rising order.",
                )
            if not (wording.levels[0].label and wording.levels[-1].label):
                raise InputError(
                    "The lowest or the highest score has no label.",
                    "Name at least both ends of the scale, so that raters know its direction.",
                )


def _default_wording(language: str, scale: Scale) -> Wording:
    """The default's six levels, thinned for a shorter scale and spread over a longer one."""
    default = Wording.model_validate_json(asset_path("guidelines", f"{language}.json").read_bytes())
    if chosen := _LEVELS_OF_SHORT_SCALES.get(len(scale.points)):
        described = dict(zip(scale.points, chosen, strict=True))
    else:
        described = {round(scale.from_common(level)): level for level in range(TOP_SCORE + 1)}
    levels = tuple(
        default.levels[described[score]].model_copy(update={"score": score})
        if score in described
        else Level(score=score)
        for score in scale.points
    )
    return default.model_copy(update={"levels": levels})
