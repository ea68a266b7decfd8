"""Reads durations such as "1h30m", and schedules.

Each function raises ValueError with the rest of a sentence that starts with the key's name.
"""

import re
from collections.abc import Mapping, Sequence

from rss2imap.clock import Times, parse_times
from rss2imap.text import DAY, HOUR, MINUTE

_UNITS = {"ms": 0.001, "s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_DURATION_PART = (
    r"(\d+(?:\.\d+)?) *(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?|w(?:eeks?)?|y(?:ears?)?) *"
)
_MONTHS = r"(\d+(?:\.\d+)?) *{}(?![A-Za-z])"


def parse_duration(
    text: str, least: float = 0, is_age: bool = False, words: Mapping[str, float | None] = {}
) -> float | None:
    """Return the seconds. `words` are accepted in place of a duration, such as {"never": None}.

    Ages are often counted in months, so with `is_age` even a small "m" is not taken for minutes.
    """
    text = text.strip()
    if text.lower() in words:
        return words[text.lower()]
    if advice := _ambiguity(text, is_age):
        raise ValueError(f'cannot be "{text}": {advice}')
    examples = " or ".join(["12h, 30d, 1y", *words] if is_age else ["20s, 15m, 1h30m", "30d"])
    if not re.fullmatch(f"(?:{_DURATION_PART})+|0", text.lower()):
        raise ValueError(f'must be a duration with a unit, such as {examples}, not "{text}"')
    parts = re.findall(_DURATION_PART, text.lower())
    seconds = sum(float(amount) * _UNITS.get(unit, _UNITS[unit[0]]) for amount, unit in parts)
    if not least <= seconds <= 100 * _UNITS["y"]:
        shortest = "1h" if least == HOUR else f"{least:g}s"
        raise ValueError(f'must be between {shortest} and 100y, such as {examples}, not "{text}"')
    return seconds


def _ambiguity(text: str, is_age: bool) -> str:
    """Return why a person could mean something else by this duration and what to write, or "" if it is plain."""
    if months := re.search(_MONTHS.format("(?i:mo|mos|mon|mths?|months?)"), text):
        return f"months differ in length; write {float(months[1]) * 30:g}d for {months[0].strip()}"
    follows_hours = re.search(r"\d *h", text, re.I)
    if not follows_hours and (months := re.search(_MONTHS.format("[mM]" if is_age else "M"), text)):
        amount = float(months[1])
        return f'it could mean months or minutes; write {amount * 30:g}d for months, and minutes as "min"'
    if re.search(r"\d,\d|(?<!\d)[1-9]\d{0,2}\.\d{3}(?!\d)", text):
        return "its mark could set off decimals or thousands; write it like 1.5d or 1500d"
    return ""


def parse_schedule(text: str, words: Mapping[str, float | None]) -> float | Times | None:
    """Return a period of at least a minute, or set times such as "mon 07:00"."""
    try:
        return parse_duration(text, MINUTE, words=words)
    except ValueError:
        if _ambiguity(text, is_age=False) and not re.search(r"\d[:.]\d\d\b|[ap]m\b", text, re.I):
            raise
    return parse_set_times([text])


def parse_set_times(texts: Sequence[str]) -> Times:
    times: set[str] = set()
    for text in texts or [""]:
        try:
            times.update(time for each in re.split(r"(?<=[\dm]), *", text, flags=re.I) for time in parse_times(each))
        except ValueError:
            forms = 'a time such as "07:00" or "mon 07:00", a list of times, daily, weekly or a duration from 1m'
            raise ValueError(f'takes {forms}, not "{text}"') from None
    return tuple(sorted(times))
