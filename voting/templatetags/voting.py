from django import template

from voting.ad_hoc.asking import is_available
from voting.invitations import is_guest
from voting.models import Report

register = template.Library()
register.simple_tag(is_available, name="ad_hoc_available")
register.filter(is_guest)
register.simple_tag(lambda: Report.Kind.choices, name="report_kinds")
