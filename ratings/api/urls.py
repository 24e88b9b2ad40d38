from django.urls import path, re_path

from ratings.api import boards, comparison, contestants, downloads, index, rounds, schema, snapshots, viewer
from ratings.api.ids import PART

NAME = f"(?P<name>{PART})"
ID = f"(?P<id>{PART})"

_ROUTES = {
    "root": ("", index.Root),
    "leaderboard": ("leaderboard/", snapshots.CurrentLeaderboard),
    "boards": ("boards/", boards.BoardList),
    "board": (f"boards/{ID}/", boards.BoardDetail),
    "compare": ("compare/", comparison.Compare),
    "models": ("models/", contestants.ModelList),
    "model": (f"models/{ID}/", contestants.ModelDetail),
    "model_history": (f"models/{ID}/history/", contestants.ModelHistory),
    "snapshots": ("snapshots/", snapshots.SnapshotList),
    "snapshot": (f"snapshots/{NAME}/", snapshots.SnapshotDetail),
    "snapshot_leaderboard": (f"snapshots/{NAME}/leaderboard/", snapshots.SnapshotLeaderboard),
    "snapshot_audit": (f"snapshots/{NAME}/audit/", snapshots.SnapshotAudit),
    "categories": ("categories/", rounds.CategoryList),
    "dimensions": ("dimensions/", rounds.DimensionList),
    "rounds": ("rounds/", rounds.RoundList),
    "round": (f"rounds/{ID}/", rounds.RoundDetail),
    "round_protocol": (f"rounds/{ID}/protocol/", rounds.RoundProtocol),
    "dumps": ("dumps/", downloads.DumpList),
    "dump": (f"dumps/{NAME}/", downloads.DumpDetail),
    "schema": ("schema/", schema.Schema),
}

urlpatterns = [
    *(
        re_path(f"^v1/{route}$", view.as_view(), name=f"api_{name}")
        for name, (route, view) in _ROUTES.items()
    ),
    path("v1/docs/", viewer.viewer, name="api_docs"),
    # Without a final slash, Django first redirects to the address with one.
    re_path(r"^(?:[\s\S]*/)?$", index.Unknown.as_view(), name="api_unknown"),
]
