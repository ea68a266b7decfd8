"""The words that dates are written with, and the languages that a written date could be in."""

import unicodedata

# Each row has the forms that dates use, from January to December. A word means the same month wherever it stands.
_MONTHS = (
    # English
    "january|jan|janu february|feb|febr march|mar|marc april|apr|apri may june|jun july|jul august|aug|augu "
    "september|sep|sept october|oct|octo november|nov|nove december|dec|dece",
    # German
    "januar|jänner|jän februar märz|mär|mrz april mai juni juli august september oktober|okt november dezember|dez",
    # French
    "janvier|janv février|févr|fév mars avril|avr mai juin juillet|juil août septembre octobre novembre décembre|déc",
    # Spanish
    "enero|ene febrero marzo abril|abr mayo junio julio agosto|ago septiembre octubre noviembre diciembre|dic",
    # Italian
    "gennaio|gen febbraio marzo aprile maggio|mag giugno|giu luglio|lug agosto settembre|set ottobre|ott novembre "
    "dicembre",
    # Portuguese
    "janeiro fevereiro|fev março abril maio junho julho agosto setembro outubro|out novembro dezembro",
    # Dutch
    "januari februari maart|mrt april mei juni juli augustus september oktober november december",
    # Swedish, Danish and Norwegian
    "januari februari mars|marts april maj juni juli augusti september oktober november desember|des",
    # Finnish
    "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta lokakuuta "
    "marraskuuta joulukuuta",
    # Polish
    "stycznia|sty lutego|lut marca kwietnia|kwi maja czerwca|cze lipca|lip sierpnia|sie września|wrz "
    "października|paź listopada|lis grudnia|gru",
    # Czech
    "ledna února března dubna května června července srpna září října listopadu prosince",
    # Romanian
    "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    # Turkish
    "ocak|oca şubat|şub mart nisan|nis mayıs haziran|haz temmuz|tem ağustos|ağu eylül|eyl ekim|eki kasım|kas "
    "aralık|ara",
    # Greek
    "ιανουαρίου φεβρουαρίου μαρτίου απριλίου μαΐου ιουνίου ιουλίου αυγούστου σεπτεμβρίου οκτωβρίου νοεμβρίου "
    "δεκεμβρίου",
    # Russian
    "января|янв февраля|фев|февр марта|мар апреля|апр мая|май июня|июн июля|июл августа|авг сентября|сен|сент "
    "октября|окт ноября|ноя|нояб декабря|дек",
    # Ukrainian
    "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
)
# These stand between the parts of a date, as in "10 de enero de 2020 a las 21:05".
FILLERS = ("de", "er", "um", "uhr", "à", "a las", "alle", "om", "kl", "г", "года", "в", *"年月日년월일")


def _numbered(*rows: str) -> dict[str, int]:
    return {name: number for row in rows for number, names in enumerate(row.split(), 1) for name in names.split("|")}


_ENGLISH_MONTHS, _ALL_MONTHS = _numbered(_MONTHS[0]), _numbered(*_MONTHS)
# These are tried for any feed. Trying every language that dateparser knows takes seconds and 35 MiB.
_LANGUAGES_OF_SCRIPTS = {
    "LATIN": "en de fr es it pt nl sv da nb fi pl cs hu ro tr id",
    "GREEK": "el",
    "CYRILLIC": "ru uk",
    "CJK": "zh ja",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "HANGUL": "ko",
    "ARABIC": "ar",
    "HEBREW": "he",
}
_USUAL_LANGUAGES = frozenset(("", "no", *" ".join(_LANGUAGES_OF_SCRIPTS.values()).split()))


def month_number(name: str, language: str) -> int | None:
    """A feed in an unusual language may mean another month by a familiar word, so that is left to dateparser."""
    return (_ALL_MONTHS if language in _USUAL_LANGUAGES else _ENGLISH_MONTHS).get(name.lower())


def possible_languages(written: str, language: str) -> list[str]:
    """Return the feed's language if it could apply, and the usual ones that are written in the date's script."""
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in written if letter.isalpha()}
    # Latin letters stand in dates of any language, as in GMT.
    scripts = scripts - {"LATIN", "MASCULINE", "FEMININE"} or {"LATIN"}
    usual = [code for script in sorted(scripts) for code in _LANGUAGES_OF_SCRIPTS.get(script, "").split()]
    return usual if language in _USUAL_LANGUAGES else [language, *usual]
