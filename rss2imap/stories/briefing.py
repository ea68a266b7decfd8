"""Asks a language model for a few words on a bulletin."""

import json
import re

from rss2imap.config.settings import Briefing, Http
from rss2imap.errors import Trouble
from rss2imap.model import Bulletin
from rss2imap.net import client
from rss2imap.net.causes import status_cause
from rss2imap.text import printable, shorten

_MAX_INPUT = 6000  # characters; some servers cut longer input without a word
_MAX_ANSWER = 2500


def brief(bulletin: Bulletin, settings: Briefing, timeout: float) -> str:
    """Plain text. Raises Trouble if the model gives none in time."""
    prompt = settings.prompt + (f"\nWrite in {settings.language}." if settings.language else "")
    stories = (
        "\n".join([*(f"{source.publisher}: {source.title}" for source in topic.sources), topic.summary])
        for topic in bulletin.topics
    )
    material = "\n\n".join(story[: _MAX_INPUT // len(bulletin.topics)] for story in stories)
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": material}]
    headers = (("Authorization", f"Bearer {settings.api_key}"),) if settings.api_key else ()
    base, mark, query = settings.url.partition("?")
    url = base.rstrip("/").removesuffix("/chat/completions") + "/chat/completions" + mark + query
    response = client.post(
        url, json.dumps({"model": settings.model, "messages": messages}).encode(), Http(timeout, headers=headers)
    )
    if response.status != 200:
        raise Trouble(status_cause(response.status))
    try:
        answer = re.sub(
            r"(?s)^.*</think>|<think>.*", "", json.loads(response.read())["choices"][0]["message"]["content"]
        )
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Trouble("the answer holds no text") from None
    # Links come from our own data alone, and chat clients would make one of any address.
    if not (text := re.sub(r"\(?(?:https?://|www\.)[^\s)<>\"]*\)?", "", printable(answer)).strip()):
        raise Trouble("the answer is empty")
    return shorten(text, _MAX_ANSWER)
