from django import template

from ratings.own_pages import footer_pages, home_words, summary_of

register = template.Library()
register.simple_tag(footer_pages)
register.simple_tag(home_words)
register.filter(summary_of)
