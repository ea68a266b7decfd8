"""Fills in a folder's template. A category or a feed's title may come from a stranger, so it is only ever a name."""

import re
import time
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from rss2imap.config.settings import OWN_FOLDERS
from rss2imap.config.syntax import PLACEHOLDER
from rss2imap.model import Origin
from rss2imap.text import one_line

_LEVEL_BYTES = 80  # All levels of a folder together, in modified UTF-7, must fit in one file name.
_SUFFIX = " (feed)"
_FROM_THE_FEED = re.compile(r"\{(?:category|feed)\}")
# Servers and mail clients empty these folders, send what is in them, or learn from them what spam is.
_SPECIAL_NAMES = """
    Inbox, Trash, Bin, Recycle Bin, Wastebasket, Deleted, Deleted Items, Deleted Messages, Junk, Junk Mail, Junk Email,
    Spam, Bulk, Bulk Mail, Sent, Sent Items, Sent Mail, Sent Messages, Draft, Drafts, Outbox, Unsent Messages,
    Posteingang, Papierkorb, Gelöscht, Gelöschte Elemente, Gelöschte Objekte, Spamverdacht, Unerwünscht, Gesendet,
    Gesendete Elemente, Gesendete Objekte, Entwürfe, Postausgang,
    Boîte de réception, Corbeille, Éléments supprimés, Courrier indésirable, Indésirables, Pourriel, Envoyés,
    Éléments envoyés, Messages envoyés, Brouillons,
    Bandeja de entrada, Papelera, Elementos eliminados, Correo no deseado, Enviados, Elementos enviados, Borradores,
    Posta in arrivo, Cestino, Posta eliminata, Posta indesiderata, Posta inviata, Inviata, Bozze,
    Caixa de entrada, Lixeira, Lixo, Itens excluídos, Itens eliminados, Lixo eletrônico, Itens enviados, Rascunhos,
    Postvak IN, Prullenbak, Prullenmand, Verwijderde items, Ongewenste e-mail, Verzonden, Verzonden items, Concepten,
    Papperskorg, Papperskorgen, Borttaget, Skräppost, Skickat, Utkast, Papirkurv, Slettet post, Slettede elementer,
    Uønsket mail, Søppelpost, Sendt, Sendt post, Kladder, Roskakori, Poistetut, Roskaposti, Lähetetyt, Luonnokset,
    Kosz, Elementy usunięte, Wiadomości-śmieci, Wysłane, Elementy wysłane, Wersje robocze, Koš, Odstraněná pošta,
    Nevyžádaná pošta, Odeslaná pošta, Koncepty, Kuka, Törölt elemek, Levélszemét, Çöp Kutusu, Silinmiş Öğeler,
    Taslaklar,
    Входящие, Корзина, Удалённые, Спам, Нежелательная почта, Отправленные, Черновики, Кошик, Видалені, Надіслані,
    ゴミ箱, ごみ箱, 削除済みアイテム, 迷惑メール, 送信済み, 送信済みアイテム, 下書き,
    已删除, 已删除邮件, 垃圾邮件, 垃圾箱, 废纸篓, 已发送, 草稿, 草稿箱, 垃圾桶, 垃圾郵件, 寄件備份,
    휴지통, 지운 편지함, 스팸함, 보낸 편지함, 임시 보관함
"""
_GMAIL = ("[gmail]", "[google mail]")


def folder_name(template: str, origin: Origin, date: int | None, root: str) -> str:
    """Without a date, {year} and {month} stay as they are. A name that comes out empty is `root`."""
    when = time.gmtime(date or 0)
    values = {
        "category": origin.category,
        "feed": origin.name.replace("/", "-"),  # A feed's own title must not be able to add folder levels.
        "year": f"{when.tm_year}" if date else "{year}",
        "month": f"{when.tm_mon:02}" if date else "{month}",
    }
    levels: list[str] = []
    for pattern in template.split("/"):
        filled = PLACEHOLDER.sub(lambda match: values[match[1]], pattern)
        for level in filter(None, map(_safe_level, filled.split("/"))):
            is_diverted = _FROM_THE_FEED.search(pattern) and _is_reserved([*levels, level], root)
            levels.append(level + _SUFFIX if is_diverted else level)
    return "/".join(levels) or root


def _safe_level(name: str) -> str:
    name = one_line(re.sub(r'[\\*%"]', " ", name)).lstrip(".~ ")
    return name.encode()[:_LEVEL_BYTES].decode(errors="ignore").rstrip(". ")


def _is_reserved(levels: Sequence[str], root: str) -> bool:
    """Return whether these levels name one of the mailbox's special folders, or one of our own."""
    if levels[-1].casefold() in _GMAIL or levels[0].casefold() in _GMAIL:
        return len(levels) == 1 or (len(levels) == 2 and _letters(levels[1]) in _special_names())
    *parents, name = _below_inbox(levels) or ["inbox"]
    if not parents and {name, name.removeprefix("inbox")} & _special_names():
        return True
    return parents == _below_inbox(root.split("/")) and name in map(_letters, OWN_FOLDERS.values())


def _below_inbox(levels: Sequence[str]) -> list[str]:
    """On many servers Trash and INBOX/Trash are the same folder."""
    names = [_letters(level) for level in levels]
    return names[1:] if names[0] == "inbox" else names


@lru_cache(maxsize=256)
def _letters(name: str) -> str:
    """A mailbox may ignore letter case, and may be given the name without its accents and symbols."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


@lru_cache(maxsize=1)
def _special_names() -> frozenset[str]:
    return frozenset(map(_letters, _SPECIAL_NAMES.split(",")))
