from django.urls import path

from ratings.explorer import views as explorer
from ratings.pages import (
    boards,
    combining,
    comparison,
    embedded_board,
    home,
    ledger_page,
    matrix,
    methodology,
    model_page,
    rounds,
    trust,
    value_page,
)

urlpatterns = [
    path("", home.home, name="home"),
    path("leaderboard/", boards.leaderboard, name="leaderboard"),
    path("leaderboard/win-rates/", matrix.matrix, name="matrix"),
    path("leaderboard/compare/", comparison.compare, name="compare"),
    path("leaderboard/trust/", trust.trust, name="trust"),
    path("leaderboard/value/", value_page.value_page, name="value"),
    path("leaderboard/embed/", embedded_board.embedded_board, name="embedded_board"),
    path("leaderboard/combine/", combining.combine_page, name="combine"),
    path("battles/", explorer.battles, name="battles"),
    path("battles/<slug:token>/", explorer.battle, name="battle"),
    path("files/<slug:token>", explorer.published_file, name="published_file"),
    path("rounds/", rounds.rounds, name="rounds"),
    path("rounds/<slug:token>/", rounds.round_page, name="round"),
    path("rounds/<slug:token>/protocol.json", rounds.protocol_file, name="protocol"),
    path("models/", ledger_page.ledger_page, name="ledger"),
    path("models/profile/", model_page.model_page, name="model"),
    path("methodology/", methodology.methodology, name="methodology"),
    path("methodology/full.txt", methodology.full_method, name="full_method"),
]
