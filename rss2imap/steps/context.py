"""What the steps of one pass share."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

from rss2imap.config.settings import Config
from rss2imap.model import Item, Origin, Route, Verdict
from rss2imap.store.database import Store
from rss2imap.text import one_line, redact

Counted = Literal["polled", "failed", "new", "edited", "dropped", "skipped", "delivered", "adopted", "problems"]


class Observer:
    """Hears what happens in a pass. This one stays silent."""

    def progress(self, stage: str, done: int, total: int) -> None:
        pass

    def decided(self, origin: Origin, item: Item, verdict: Verdict, route: Route | None) -> None:
        """`route` is given for an article that is new to the user."""

    def warning(self, text: str) -> None:
        """Something that may pass by itself."""

    def problem(self, text: str) -> None:
        """Something that a person should hear of."""


class Context(NamedTuple):
    config: Config
    store: Store
    clock: Callable[[], float]
    observer: Observer
    tally: Counter[Counted]

    def safe(self, message: object) -> str:
        """Fit to print and to store."""
        return one_line(redact(str(message), self.config.secrets))

    def undelivered(self, message: object) -> None:
        self.tally["problems"] += 1
        self.observer.problem(self.safe(message))
