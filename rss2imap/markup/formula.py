"""Writes MathML as one line of text, such as (x^2)/2, since mail clients do not draw it."""

import re

from turbohtml import Element, Node

from rss2imap.markup import tree

_SPACED_OPERATORS = frozenset("=+<>±×÷≤≥≠≈≡→⇒⇔∈−-")
_INVISIBLE_OPERATORS = "\u2061\u2062\u2063\u2064"
_ROWS = ("mrow", "mstyle", "mpadded", "semantics")
_SCRIPTED = ("msup", "msub", "msubsup", "mover", "munder", "munderover", "mmultiscripts", "msqrt", "mroot")
# Beside these, a fraction needs no brackets. The empty string stands for the edge of a row.
_BEFORE_FRACTION = (_SPACED_OPERATORS - {"÷"}) | {"", *"([{⌈⌊,;"}
_AFTER_FRACTION = _SPACED_OPERATORS | {"", *")]}⌉⌋,;."}
_ACCENTS = {
    "^": "\u0302",
    "ˆ": "\u0302",
    "~": "\u0303",
    "˜": "\u0303",
    "¯": "\u0305",
    "‾": "\u0305",
    "˙": "\u0307",
    "→": "\u20d7",
}


def formula_text(math: Element) -> str:
    return " ".join((_linear(math) or math.attr("alttext") or "").split())


def _linear(element: Node) -> str:
    if not isinstance(element, Element):
        return element.text
    name = _name(element)
    if name in ("mi", "mn", "mo", "ms", "mtext"):
        text = element.text if name == "mtext" else element.text.strip().strip(_INVISIBLE_OPERATORS)
        is_function_name = name == "mi" and len(text) > 1
        return f" {text} " if is_function_name or (name == "mo" and text in _SPACED_OPERATORS) else text
    if name in ("annotation", "annotation-xml", "mphantom"):
        return ""
    children = _children(element)
    if name == "msqrt":
        return f"√{_grouped(_row(children))}"
    if name not in ("mfrac", "mfenced", "mtable", "mtr", "mspace", *_SCRIPTED):
        return _row(children)
    parts = [_linear(child) for child in children]
    terms = [_grouped(part, _is_one_name(child)) for child, part in zip(children, parts, strict=True)]
    match name, terms:
        case "mfrac", [_, _] if re.fullmatch(r"0(?:\.0+)?[a-z]*", element.attr("linethickness") or ""):
            return "; ".join(parts)  # Without its line it is a stack, such as a binomial coefficient.
        case "mfrac", [above, below]:
            return f"{above}/{below}"
        case "mover", [base, accent] if accent in _ACCENTS:
            return base + _ACCENTS[accent]
        case (("msup" | "mover"), [base, above]):
            return f"{base}^{above}"
        case (("msub" | "munder"), [base, below]):
            return f"{base}_{below}"
        case (("msubsup" | "munderover"), [base, below, above]):
            return f"{base}_{below}^{above} "
        case "mroot", [base, index]:
            return f"{base}^(1/{index})"
        case "mmultiscripts", [base, *scripts]:
            names = [_name(child) for child in children[1:]]
            split = names.index("mprescripts") if "mprescripts" in names else len(names)
            return f"{_scripts(scripts[split + 1 :])} {base}{_scripts(scripts[:split])}"
        case "mfenced", _:
            fences = tree.attributes(element)
            return fences.get("open", "(") + ", ".join(parts) + fences.get("close", ")")
        case "mtable", _:
            return "; ".join(parts)
        case "mtr", _:
            return ", ".join(parts)
        case "mspace", _:
            return " "
    return "".join(parts)


def _row(children: list[Node]) -> str:
    """Joins neighbours so that none runs into the next: a half and x are (1/2)x, and not 1/2x."""
    items = [(_name(child), _linear(child)) for child in _flattened(children)]
    shown = [position for position, (_, text) in enumerate(items) if text.strip()]
    parts = [text for _, text in items]
    for before, position, after in zip([None, *shown], shown, [*shown[1:], None], strict=False):
        name, text = items[position]
        last_name, last = ("", "") if before is None else items[before]
        following = "" if after is None else items[after][1].strip()
        is_adjacent = before == position - 1
        if name == "mfrac" and "/" in text:
            is_mixed_number = is_adjacent and last_name == "mn" and bool(re.fullmatch(r"\d+/\d+", text))
            if is_mixed_number and following in _AFTER_FRACTION:
                parts[position] = f" {text}"
            elif is_mixed_number:
                parts[position - 1 : position + 1] = f"({last}", f" {text})"
            elif last.strip() not in _BEFORE_FRACTION or following not in _AFTER_FRACTION:
                parts[position] = f"({text})"
        elif before is not None and last_name != "msub" and text[0].isdigit() and parts[before][-1].isdigit():
            # Some tools write each digit of a number as an element of its own, and put spaces between thousands.
            is_one_number = name == last_name == "mn" and (is_adjacent or items[position - 1][0] != "mo")
            parts[position] = text if is_one_number or "mtext" in (name, last_name) else f"·{text}"
        elif last_name in _SCRIPTED and (text[0].isalnum() or text[0] in "(√!"):
            parts[position] = f" {text}"
    return "".join(parts)


def _flattened(children: list[Node]) -> list[Node]:
    return [each for child in children for each in (_flattened(_children(child)) if _name(child) in _ROWS else [child])]


def _children(element: Node) -> list[Node]:
    return [child for child in element if isinstance(child, Element) or child.text.strip()]


def _name(node: Node) -> str:
    return node.tag.rpartition(":")[2] if isinstance(node, Element) else "mtext"


def _is_one_name(element: Node) -> bool:
    shown = [each for each in _flattened([element]) if each.text.strip().strip(_INVISIBLE_OPERATORS)]
    return len(shown) == 1 and _name(shown[0]) in ("mi", "mo", "mtext") and shown[0].text.strip().isalpha()


def _scripts(terms: list[str]) -> str:
    return "".join("_^"[position % 2] + term for position, term in enumerate(terms) if term)


def _grouped(text: str, is_one_name: bool = False) -> str:
    """Several letters are a product unless they are one name, such as "sin", and ab^2 is not (ab)^2."""
    text = text.strip()
    return text if len(text) <= 1 or is_one_name or re.fullmatch(r"[\d.]+|\([^()]*\)", text) else f"({text})"
