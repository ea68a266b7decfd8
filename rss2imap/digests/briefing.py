"""Asks a language model to write a few sentences about a notification's stories."""

import json
import re

from rss2imap.config.settings import Briefing, Http
from rss2imap.errors import Error
from rss2imap.model import Notification
from rss2imap.net import client
from rss2imap.net.causes import status_cause
from rss2imap.text import printable, shorten

_MAX_INPUT = 6000  # Some servers silently truncate input of more characters than this.
_MAX_ANSWER = 2500


def brief(notification: Notification, settings: Briefing, timeout: float) -> str:
    """Return the briefing as plain text. Raise Error if the model gives none in time."""
    prompt = settings.prompt + (f"\nWrite in {settings.language}." if settings.language else "")
    stories = (
        "\n".join([*(f"{source.publisher}: {source.title}" for source in story.sources), story.summary])
        for story in notification.stories
    )
    material = "\n\n".join(story[: _MAX_INPUT // len(notification.stories)] for story in stories)
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": material}]
    headers = (("Authorization", f"Bearer {settings.api_key}"),) if settings.api_key else ()
    base, separator, query = settings.url.partition("?")
    url = base.rstrip("/").removesuffix("/chat/completions") + "/chat/completions" + separator + query
    response = client.post(
        url, json.dumps({"model": settings.model, "messages": messages}).encode(), Http(timeout, headers=headers)
    )
    if response.status != 200:
        raise Error(status_cause(response.status))
    try:
        content = json.loads(response.read())["choices"][0]["message"]["content"]
        if isinstance(content, list):  # Some models answer in parts, among which may be their reasoning.
            content = "".join(_answer_in(part) for part in content)
        answer = re.sub(r"(?s)^.*</think>|<think>.*", "", content)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Error("the answer holds no text") from None
    # Addresses are removed because chat clients would turn them into links, and links must come from our own data.
    text = re.sub(r"\(?(?:https?://|www\.)[^\s)<>\"]*\)?", "", printable(answer)).strip()
    if not text:
        raise Error("the answer is empty")
    return shorten(text, _MAX_ANSWER)


def _answer_in(part: object) -> str:
    if isinstance(part, dict) and part.get("type", "text") in ("text", "output_text"):
        part = part.get("text")
    return part if isinstance(part, str) else ""
