from django import template

from voting.ad_hoc.asking import is_available

register = template.Library()
register.simple_tag(is_available, name="ad_hoc_available")
