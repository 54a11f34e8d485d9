"""Streams chosen elements of an XML document, and drops each part of the tree once it is read."""

from collections.abc import Collection, Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.request import ReadRequest

_BLOCK_BYTES = 2**16

Found = tuple[Element, tuple[Element, ...]]


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def attributes_of(element: Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def elements(file: IO[bytes], names: Collection[str], request: ReadRequest) -> Iterator[Found]:
    """Yield each element of these names, in any namespace, with its ancestors."""
    builder = TreeBuilder()
    top = builder.start("top", {})
    parser = XMLParser(target=builder)
    block, held = file.read(_BLOCK_BYTES).lstrip(), 0
    while block:
        if not len(top) and b"<!ENTITY" in block.replace(b"\0", b""):
            raise ParseError("No workbook declares entities, which can expand to any size.")
        parser.feed(block)
        finished = list(_take_finished(top, names))
        held = 0 if finished else held + len(block)
        if held > limits.LINE_BYTES:
            raise request.row_too_large()
        for element, ancestors in finished:
            yield from _find(element, ancestors, names)
        block = file.read(_BLOCK_BYTES)
    parser.close()
    yield from _find(top, (), names)


def _take_finished(element: Element, names: Collection[str]) -> Iterator[Found]:
    """The parser may still be inside the last child of each level. It has left the others."""
    ancestors: tuple[Element, ...] = ()
    while len(element) and name_of(element) not in names:
        ancestors += (element,)
        if len(ancestors) > limits.NESTING:
            raise ParseError("No workbook is nested so deeply.")
        yield from ((child, ancestors) for child in element[:-1])
        del element[:-1]
        element = element[0]


def _find(element: Element, above: tuple[Element, ...], names: Collection[str]) -> Iterator[Found]:
    if name_of(element) in names:
        yield element, above
    else:
        for child in element:
            yield from _find(child, (*above, element), names)
