"""A voter's own page: their votes, their data, and deleting the account."""

from collections import Counter

from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods

from voting.account.personal_data import delete_account, personal_data
from voting.account.ranking import VOTES_FOR_A_RANKING, own_ranking
from voting.casting import reveals
from voting.invitations import note_code_shown
from voting.models import Voter
from voting.standing import standing
from voting.views.access import own_data_view, signed_in_user


@require_GET
@own_data_view
def account(request: HttpRequest, voter: Voter) -> HttpResponse:
    votes = reveals(voter.showings.all())
    choices = Counter(vote.choice.value for vote in votes)
    participations = list(voter.participations.select_related("invitation__round").order_by("-id"))
    for participant in participations:
        if participant.is_done:
            note_code_shown(participant)
    context = {
        "participations": participations,
        "standing": standing(voter),
        "decided": choices["left"] + choices["right"],
        "ties": choices["tie"],
        "both_bad": choices["both_bad"],
        "ranking": own_ranking(votes),
        "votes_for_a_ranking": VOTES_FOR_A_RANKING,
    }
    return render(request, "voting/account/account.html", context)


@require_GET
@own_data_view
def download(request: HttpRequest, voter: Voter) -> HttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="my-data.json"'}
    layout = {"indent": 2, "ensure_ascii": False}
    return JsonResponse(
        personal_data(signed_in_user(request), voter), headers=headers, json_dumps_params=layout
    )


@require_http_methods(["GET", "POST"])
@own_data_view
def delete(request: HttpRequest, voter: Voter) -> HttpResponse:
    user = signed_in_user(request)
    # Deleting a staff account would delete its entries in the admin log too.
    if request.method == "POST" and request.POST.get("confirm") and not user.is_staff:
        logout(request)
        delete_account(user)
        messages.success(request, _("Your account is deleted."))
        return redirect("leaderboard")
    return render(request, "voting/account/delete.html")
