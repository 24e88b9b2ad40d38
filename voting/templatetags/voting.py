from django import template

from voting.ad_hoc.asking import is_available
from voting.forms import ConsentForm
from voting.invitations import is_invitee
from voting.models import Report

register = template.Library()
register.simple_tag(is_available, name="ad_hoc_available")
register.simple_tag(lambda: ConsentForm(), name="consent_form")
register.filter(is_invitee)
register.simple_tag(lambda: Report.Kind.choices, name="report_kinds")
