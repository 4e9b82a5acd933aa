"""XML without entities, and of bounded depth."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mmtk.core.errors import UserError

DEEPEST_NESTING = 100


def parse_xml(text: str) -> Element:
    """Tags come without their namespace."""
    if "<!ENTITY" in text:
        raise UserError("declares XML entities, which this format has no need of", remedy="remove its DOCTYPE")
    try:
        root = ElementTree.fromstring(text.lstrip("\ufeff \t\n"))
    except ElementTree.ParseError as error:
        raise UserError(f"is not well-formed XML ({str(error).partition(':')[0]})", line=error.position[0]) from None
    level = [root]
    for _ in range(DEEPEST_NESTING):
        for element in level:
            if "}" in element.tag:
                element.tag = element.tag.rpartition("}")[2]
        level = [child for element in level for child in element]
    if level:
        raise UserError(f"its XML elements go more than {DEEPEST_NESTING} deep")
    return root
