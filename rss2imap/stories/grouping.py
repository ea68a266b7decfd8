"""Places each report in a story as it arrives. docs/stories.rst explains the method and its constants."""

from array import array
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, repeat
from math import hypot, log1p
from operator import mul
from typing import NamedTuple

from rss2imap.config.settings import Stories
from rss2imap.model import Report
from rss2imap.stories.index import Index
from rss2imap.stories.tokens import terms
from rss2imap.text import HOUR

MAX_REPORTS = 10_000
_TITLE_WEIGHT = 2
_PRIOR_STORIES = 5  # keeps weights sane in a nearly empty window
_HALF_LIFE = 72 * HOUR
_CANDIDATES = 4
_LISTED_CANDIDATES = 20
_SMALL, _LARGE, _HUGE = 3, 6, 100  # publishers in a story
_PULL = 0.55
_QUIET_WINDOW, _CROWDING = 50, 0.15  # stories; the more beyond these, the more that match by chance
_FOLLOW_UP = 0.7
_INDEXED_SHINGLES = 4
_WHOLE_OPENING = 12  # terms


class Story:
    """A node of the union-find forest. Until it has a second report, it keeps no sums of its own."""

    __slots__ = ("feed", "first", "id", "latest", "parent", "publishers", "size", "sums")

    def __init__(self, id_: str, report: Report) -> None:
        self.id, self.latest, self.size = id_, report.time, 0
        self.publishers: tuple[str, ...] = ()  # an unknown one is "", and counts as different each time
        self.feed = report.feed  # emptied when another feed joins
        self.parent: Story | None = None
        self.first: Member
        self.sums: dict[int, float] | None = None

    def root(self) -> "Story":
        root = self
        while root.parent:
            root = root.parent
        if root is not self:
            self.parent = root
        return root

    def is_own(self, report: Report) -> bool:
        """Whether all of it comes from the report's own publisher or feed."""
        one_publisher = len(self.publishers) == 1 and self.has(report.publisher)
        return one_publisher or bool(self.feed and self.feed == report.feed)

    def has(self, publisher: str) -> bool:
        return bool(publisher) and publisher in self.publishers

    def hear(self, publisher: str) -> None:
        if len(self.publishers) < _HUGE and not self.has(publisher):
            self.publishers += (publisher,)

    def weights(self) -> dict[int, float]:
        if self.sums is None:
            self.sums = self.first.vector()
        return self.sums


class Member:
    __slots__ = ("number", "story", "terms", "time", "title_length", "weights")

    def __init__(self, number: int, time: float, title: list[int], opening: list[int]) -> None:
        self.number, self.time = number, time
        self.terms, self.title_length = array("I", title + opening), len(title)
        self.weights: Sequence[float]  # of the distinct terms, in order
        self.story: Story

    def vector(self) -> dict[int, float]:
        return dict(zip(dict.fromkeys(self.terms), self.weights, strict=True))

    def shingles(self) -> set[int]:
        """Pairs of terms, hashed to 64 bits. Outlets retitle a wire text, so a whole opening stands alone."""
        whole = len(self.terms) - self.title_length >= _WHOLE_OPENING
        return set(map(hash, pairwise(self.terms[self.title_length :] if whole else self.terms)))


class Placement(NamedTuple):
    story: Story
    copy_of: int | None = None  # the number of the report that this is a near copy of
    absorbed: tuple[str, ...] = ()  # stories that turned out to be this one


class Window:
    def __init__(self, settings: Stories) -> None:
        self._settings = settings
        self._members: deque[Member] = deque()
        self._by_term: Index[Story] = Index()
        self._by_shingle: Index[Member] = Index()
        self._stories = 0
        self.comparisons = 0

    def restore(self, placed: Iterable[tuple[int, Report]]) -> None:
        """Takes in reports whose stories are known already."""
        stories: dict[str, Story] = {}
        for number, report in placed:
            member, vector, _ = self._weigh(number, report)
            story = stories[report.story] = stories.get(report.story) or Story(report.story, report)
            self._join(member, vector, sorted(member.shingles())[:_INDEXED_SHINGLES], story, report)

    def place(self, number: int, report: Report) -> Placement:
        """`report.story` is the id to use if it starts a story."""
        members = self._members
        while members and (members[0].time < report.time - self._settings.window or len(members) >= MAX_REPORTS):
            self._leave(members.popleft())
        member, vector, lists = self._weigh(number, report)
        shingles = member.shingles()
        smallest = sorted(shingles)[:_INDEXED_SHINGLES]
        if originals := self._near_copies(member, shingles, smallest, report):
            story, *others = dict.fromkeys(original.story.root() for original in originals)
            for other in others:
                self._unite(story, other)
            placement = Placement(story, originals[0].number, tuple(other.id for other in others))
        else:
            placement = Placement(self._closest(vector, lists, report) or Story(report.story, report))
        self._join(member, vector, smallest, placement.story, report)
        return placement

    def _weigh(self, number: int, report: Report) -> tuple[Member, dict[int, float], list[tuple[Story, ...]]]:
        """A term weighs less the more stories have it. Counting reports would make a big story's own words cheap."""
        title, opening = terms(report.title), terms(report.opening) if report.opening else []
        emphasis = dict.fromkeys(title, _TITLE_WEIGHT)
        for term in opening:
            emphasis.setdefault(term, 1)
        lists, stories = self._by_term.lists(emphasis), self._stories + _PRIOR_STORIES
        raw = [times * log1p(stories / (1 + len(found))) for times, found in zip(emphasis.values(), lists, strict=True)]
        length = hypot(*raw)
        member = Member(number, report.time, title, opening)
        member.weights = array("f", [weight / length for weight in raw])
        return member, dict(zip(emphasis, member.weights, strict=True)), lists

    def _near_copies(self, member: Member, shingles: set[int], smallest: list[int], report: Report) -> list[Member]:
        """Two sets that mostly agree are very likely to share one of their smallest hashes. Oldest first."""
        lists = [entries[:_CANDIDATES] for entries in self._by_shingle.lists(smallest) if entries]
        if not lists or len(shingles) < 2:
            return []
        found, own_terms = [], set(member.terms)
        for other in dict.fromkeys(chain(*lists)):
            if own_terms.isdisjoint(other.terms):  # it only shares a list
                continue
            self.comparisons += 1
            theirs = other.shingles()
            shared = len(shingles & theirs)
            alike = shared >= self._settings.copy_similarity * (len(shingles) + len(theirs) - shared)
            if alike and not other.story.root().is_own(report):
                found.append(other)
        return sorted(found, key=lambda member: member.number) if len(found) > 1 else found

    def _closest(self, vector: dict[int, float], lists: list[tuple[Story, ...]], report: Report) -> Story | None:
        """By the mean similarity to a story's reports, which does not chain as similarity to any one of them does."""
        counts = Counter(chain(*[entries[:_LISTED_CANDIDATES] for entries in lists]))
        best, threshold = None, self._settings.similarity * max(1, self._stories / _QUIET_WINDOW) ** _CROWDING
        for story in reversed(sorted(counts, key=counts.__getitem__)[-_CANDIDATES:]):
            needed = 1 if len(story.publishers) >= _LARGE else 2
            if counts[story] < needed or story.is_own(report):
                continue
            self.comparisons += 1
            if len(shared := vector.keys() & (story.sums.keys() if story.sums else story.first.terms)) < needed:
                continue
            sums = story.sums or story.first.vector()
            mean = sum(map(mul, map(vector.get, shared), map(sums.get, shared))) / story.size
            # A big story is told in more ways, so the mean falls as it grows.
            pull = max(1, min(len(story.publishers), story.size) / _SMALL) ** _PULL
            if story.has(report.publisher):  # who may only be repeating its own stock phrases
                pull *= _FOLLOW_UP
            similarity = mean * pull * 0.5 ** (abs(report.time - story.latest) / _HALF_LIFE)
            if similarity > threshold:
                best, threshold = story, similarity
        return best

    def _join(
        self, member: Member, vector: dict[int, float], smallest: list[int], story: Story, report: Report
    ) -> None:
        member.story = story
        self._members.append(member)
        self._by_shingle.add(smallest, member)
        if story.size:
            self._add(story, vector, report.time)
            story.feed = story.feed if story.feed == report.feed else ""
        else:
            story.first = member
            self._stories += 1
            self._by_term.add(vector, story)
        story.size += 1
        story.hear(report.publisher)

    def _add(self, story: Story, vector: dict[int, float], time: float) -> None:
        sums = story.weights()
        self._by_term.add([term for term in vector if term not in sums], story)
        sums.update(zip(vector, map(float.__add__, vector.values(), map(sums.get, vector, repeat(0.0))), strict=True))
        story.latest = max(story.latest, time)

    def _unite(self, story: Story, other: Story) -> None:
        self._by_term.remove(other.weights(), other)
        self._add(story, other.weights(), other.latest)
        story.size, story.feed = story.size + other.size, ""
        for publisher in other.publishers:
            story.hear(publisher)
        other.parent, other.sums = story, {}
        self._stories -= 1

    def _leave(self, member: Member) -> None:
        self._by_shingle.remove(sorted(member.shingles())[:_INDEXED_SHINGLES], member)
        story = member.story.root()
        story.size -= 1
        if not story.size:
            self._by_term.remove(story.weights(), story)
            story.sums = {}
            del story.first  # or the two would keep each other alive
            self._stories -= 1
            return
        sums, vector = story.weights(), member.vector()
        for term, weight in vector.items():
            sums[term] -= weight
        spent = [term for term in vector if sums[term] < 1e-9]
        self._by_term.remove(spent, story)
        for term in spent:
            del sums[term]
