"""What voters wrote with their votes. It never says who did."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from infra.admin_pages import RecordAdmin, acting_user
from voting.models import Comment, Winner
from voting.visibility import comments_for, reads_comments

_BATTLE = "vote__showing__battle"


@admin.register(Comment)
class CommentAdmin(RecordAdmin[Comment]):
    list_display = ["text", "choice", "reasons", "question", "place"]
    list_display_links = None
    fields = ["text"]
    list_select_related = [
        f"{_BATTLE}__{each}"
        for each in ("prompt", "round", "dimension", "output_a__contestant", "output_b__contestant")
    ]
    search_fields = [
        "text",
        f"={_BATTLE}__round__name",
        *(f"={_BATTLE}__output_{side}__contestant__name" for side in "ab"),
    ]
    search_help_text = "By words, or a model or a round in quotes. A running round has them by its battles."
    ordering = ["-id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Comment]:
        return comments_for(acting_user(request))

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Comment | None = None) -> bool:
        return request.user.is_authenticated and reads_comments(acting_user(request))

    @admin.display(description="Vote")
    def choice(self, comment: Comment) -> str:
        battle = comment.vote.showing.battle
        a, b = battle.output_a.contestant, battle.output_b.contestant
        return {
            Winner.A: f"{a} over {b}",
            Winner.B: f"{b} over {a}",
            Winner.TIE: f"{a} and {b} tie",
            Winner.BOTH_BAD: f"{a} and {b} are both bad",
        }[Winner(comment.vote.winner)]

    @admin.display(description="Reasons")
    def reasons(self, comment: Comment) -> str:
        return ", ".join(comment.vote.reasons or ())

    @admin.display(description="Prompt")
    def question(self, comment: Comment) -> str:
        return str(comment.vote.showing.battle.prompt)

    @admin.display(description="Where")
    def place(self, comment: Comment) -> str:
        battle = comment.vote.showing.battle
        return " / ".join(str(each) for each in (battle.round, battle.dimension) if each) or "Open arena"
