from django import template
from django.template.base import FilterExpression, NodeList, Parser, Token
from django.utils.translation import get_language

from voting.ad_hoc.asking import is_available
from voting.invitations import is_guest
from voting.models import Report

register = template.Library()
register.simple_tag(is_available, name="ad_hoc_available")
register.filter(is_guest)
register.simple_tag(lambda: Report.Kind.choices, name="report_kinds")


@register.tag
def fixed(parser: Parser, token: Token) -> template.Node:
    """Render a block once for each language. It may read only the values given, which must have few states.

    Django's own `cache` tag costs more than the labels that this saves.
    """
    values = [parser.compile_filter(each) for each in token.split_contents()[1:]]
    block = parser.parse(("endfixed",))
    parser.delete_first_token()
    return _Fixed(block, values)


class _Fixed(template.Node):
    def __init__(self, block: NodeList, values: list[FilterExpression]) -> None:
        self.nodelist, self.values = block, values
        self.rendered: dict[tuple[object, ...], str] = {}

    def render(self, context: template.Context) -> str:
        key = (get_language(), *(value.resolve(context) for value in self.values))
        if key not in self.rendered:
            self.rendered[key] = self.nodelist.render(context)
        return self.rendered[key]
