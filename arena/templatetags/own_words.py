from django import template

from ratings.own_pages import footer_pages, summary_of

register = template.Library()
register.simple_tag(footer_pages)
register.filter(summary_of)
