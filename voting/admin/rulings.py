"""The actions that overrule the pipeline, for any table whose rows lead to voters."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from infra.admin_pages import acting_user, ask_for_reason
from voting.models import Ruling
from voting.participants import participants_for
from voting.quality.rulings import rule

RULING_ACTIONS = ["exclude_voters", "trust_voters", "lift_rulings"]


class FindsByParticipant(admin.ModelAdmin[Any]):
    """A search also finds a voter by the id under which they joined."""

    token_field = "token"

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        found, doubled = super().get_search_results(request, queryset, search_term)
        if label := search_term.strip():
            tokens = participants_for(acting_user(request)).filter(label__iexact=label).values("voter__token")
            found |= queryset.filter(**{f"{self.token_field}__in": tokens})
        return found, doubled


class Rules(FindsByParticipant):
    def has_rule_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("voting.add_ruling")

    @admin.action(description="Exclude: all their votes weigh 0", permissions=["rule"])
    def exclude_voters(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse | None:
        return self._rule(request, chosen, Ruling.Kind.EXCLUDED, "Exclude")

    @admin.action(description="Trust: all their eligible votes weigh 1", permissions=["rule"])
    def trust_voters(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse | None:
        return self._rule(request, chosen, Ruling.Kind.TRUSTED, "Trust")

    @admin.action(description="Lift the ruling: the pipeline decides again", permissions=["rule"])
    def lift_rulings(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse | None:
        return self._rule(request, chosen, None, "Lift the ruling on")

    def _rule(
        self, request: HttpRequest, chosen: QuerySet[Any], kind: Ruling.Kind | None, verb: str
    ) -> HttpResponse | None:
        tokens = sorted(set(chosen.values_list(self.token_field, flat=True)))
        who = chosen.first() if len(tokens) == 1 else f"{len(tokens):,} voters"
        explanation = (
            "This holds from the next dump on, and can be reversed. Published dumps and closed rounds do not "
            "change, and the voter is not told. Your name and reason are logged for staff."
        )
        reason = ask_for_reason(request, f"{verb} {who}", explanation)
        if not isinstance(reason, str):
            return reason
        rule(tokens, kind, reason, acting_user(request))
        self.message_user(request, "Logged. It holds from the next dump on.")
        return None
