"""Takes dates and times out of a text. Everything written on one day shares them, whatever it is about."""

import re

_NAMES_BY_LANGUAGE = {
    "en": """january february april june july september october november december
        jan feb apr jun jul aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday""",
    "de": """januar februar märz juni juli oktober dezember heute gestern
        montag dienstag mittwoch donnerstag freitag samstag sonntag""",
    "fr": """janvier février avril juin juillet août septembre octobre novembre décembre aujourd hui hier demain
        lundi mardi mercredi jeudi vendredi samedi dimanche""",
    "es": """enero febrero abril junio julio agosto septiembre octubre noviembre diciembre hoy ayer
        lunes martes miércoles jueves viernes sábado domingo""",
    "it": """gennaio febbraio marzo aprile maggio giugno luglio settembre ottobre dicembre oggi ieri
        lunedì martedì mercoledì giovedì venerdì sabato domenica""",
    "pt": "fevereiro março maio junho julho setembro outubro novembro dezembro hoje ontem feira",
    "nl": "januari februari maart mei augustus maandag dinsdag woensdag donderdag vrijdag zaterdag zondag vandaag",
    "pl": """stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
        poniedziałek wtorek środa czwartek piątek sobota niedziela""",
    "ru": """января февраля марта апреля мая июня июля августа сентября октября ноября декабря года сегодня вчера
        понедельник вторник среду четверг пятница пятницу суббота субботу воскресенье""",
    "uk": "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня року сьогодні",
}
DATE_WORDS = frozenset(word for words in _NAMES_BY_LANGUAGE.values() for word in words.split())

# These are dates only beside a number: "March for science", "life on Mars".
_ALSO_WORDS = "(?i:march|mars|mai|mayo|august|janeiro)"
_YEAR = r"(?:19|20)\d\d"
_WEEKDAY = "(?:星期|[周週])[一二三四五六日天]|[月火水木金土日]曜日?|[(（][月火水木金土日][)）]|[월화수목금토일]요일"
# The choices are like "10 tammikuuta 2020", "2020. január 10" and "10日". All start at a digit, for a quick search.
_DATE = re.compile(
    rf"""[0-9０-９](?<![\d.,]\d)(?<![A-Za-z]-\d)(?:
        \d?(?:\.|st|nd|rd|th|er)?\ (?:(?:de\ )?[^\W\d]{{3,}}\.?,?\ (?:de\ )?{_YEAR}|{_ALSO_WORDS})\b
      | \d{{3}}\.\ [^\W\d]{{3,}}\ \d\d?\b
      | \d{{0,3}}\ ?[年月日号時时년월일]
    )""",
    re.VERBOSE,
)
_MONTH_FIRST = re.compile(r"(?:March|August) (?=\d)")
_UNSPACED_DATE = re.compile(f"{_WEEKDAY}|[一二三四五六七八九十]{{1,2}}月[一二三四五六七八九十]{{1,3}}[日号]")


def without_dates(text: str) -> str:
    """Remove the dates that show by their digits, in any language. Single words are left to `DATE_WORDS`."""
    return _DATE.sub(" ", _MONTH_FIRST.sub("", text))


def without_unspaced_dates(text: str) -> str:
    """Remove the weekdays and spelt-out dates of Chinese, Japanese and Korean."""
    return _UNSPACED_DATE.sub(" ", text)
