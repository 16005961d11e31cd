"""XML and GML as a tree whose elements know their line, built within the limits on size."""

from collections import Counter
from typing import Any, cast
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from lautomata._core.errors import InputError
from lautomata._core.system.files import MAX_DEPTH, MAX_RECORDS, check_size
from lautomata.formats.parsing.lines import figure

_OWNERS = {"graph", "network", "nodes", "links", "layer", "adag"}  # elsewhere, as in a route, those tags only refer


class Element(ElementTree.Element):
    """An element without its namespace."""

    __slots__ = ("line",)
    line: int

    def all(self, path: str) -> list["Element"]:
        return cast(list[Element], self.findall(path))

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.line}: {cause}")

    def word(self, name: str) -> str:
        """Return an attribute, or else the text of a child."""
        value = self.get(name)
        if value is None and (value := self.findtext(name)) is None:
            raise self.error(f'<{self.tag}> has no "{name}".')
        return value.strip()

    def has(self, name: str) -> bool:
        return name in self.attrib or self.find(name) is not None

    def number(self, name: str, low: float = 0.0, default: float | None = None) -> float:
        if default is not None and not self.has(name):
            return default
        owner = f'{self.tag} "{self.get("id")}"' if "id" in self.attrib else f"<{self.tag}>"
        return figure(self.word(name), f"line {self.line}: the {name} of {owner}", low)


class ElementBuilder:
    """Takes a parser's events. It counts as it goes, so that a file past a limit is refused before it is all read."""

    def __init__(self) -> None:
        self._open = [""]
        self._tree = ElementTree.TreeBuilder(element_factory=Element)
        self._counts: Counter[str] = Counter()
        self._total = 0
        self._limits: dict[str, int] = {}
        self.data = self._tree.data

    @property
    def depth(self) -> int:
        return len(self._open) - 1

    def open(self, tag: str, attributes: dict[str, str], line: int) -> None:
        self._open.append(tag)
        self._total += 1
        check_size("levels of nesting", self.depth, MAX_DEPTH)
        check_size("elements", self._total, MAX_RECORDS)
        if self._total == 1:
            self._limits = _limits(tag)
        elif tag in self._limits and self._open[-2] in _OWNERS:
            self._counts[tag] += 1
            check_size(f"{tag}s", self._counts[tag], self._limits[tag])
        cast(Element, self._tree.start(tag, attributes)).line = line

    def end(self, tag: str = "") -> None:
        self._open.pop()
        self._tree.end(tag)

    def close(self) -> Element:
        return cast(Element, self._tree.close())


def _limits(root: str) -> dict[str, int]:
    if root == "adag":
        from lautomata.mapping.model.problem import MAX_TASKS

        return {"job": MAX_TASKS}
    from lautomata.network.model import MAX_LINKS, MAX_NODES

    return {"node": MAX_NODES, "edge": MAX_LINKS, "link": MAX_LINKS}


class _XmlBuilder(ElementBuilder):
    expat: Any

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.open(tag.rpartition("}")[2], attributes, self.expat.CurrentLineNumber)


def parse_xml(data: bytes) -> Element:
    builder = _XmlBuilder()
    parser = DefusedXMLParser(target=builder)
    builder.expat = parser.parser
    builder.expat.specified_attributes = True  # a DTD's default would be copied into every element
    try:
        parser.feed(data)
        return cast(Element, parser.close())
    except ElementTree.ParseError as error:
        line, column = error.position
        cause = ErrorString(error.code).replace("no element found", "the file ends too soon")
        raise InputError(f"line {line}, column {column + 1}: not valid XML: {cause}.") from None
    except DefusedXmlException:
        line = builder.expat.CurrentLineNumber
        raise InputError(f"line {line}: declares an XML entity, which is never expanded. Write its text out.") from None
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise InputError(f"line 1: the declared encoding cannot be used ({error}). Save the file as UTF-8.") from None
