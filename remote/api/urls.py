from django.urls import path, re_path

from remote.api import content, rounds, uploading
from remote.api.routes import Route
from remote.api.schema import Schema, Whoami, unknown

ROUTES: dict[str, type[Route]] = {
    "": Whoami,
    "uploads/": uploading.Uploads,
    "uploads/<str:id>/": uploading.UploadDetail,
    "jobs/<str:id>/": uploading.JobDetail,
    "jobs/<str:id>/archive/": uploading.JobArchive,
    "prompts/": content.Prompts,
    "prompts/import/": uploading.ImportPrompts,
    "prompts/decide/": content.DecidePrompts,
    "outputs/": content.Outputs,
    "outputs/import/": uploading.ImportOutputs,
    "outputs/review/": content.ReviewOutputs,
    "translations/import/": uploading.ImportTranslations,
    "gold/import/": uploading.ImportGold,
    "models/": content.Models,
    "generations/": content.Generations,
    "generations/<str:id>/": content.GenerationDetail,
    "generations/<str:id>/stop/": content.StopGeneration,
    "generations/<str:id>/restart/": content.RestartGeneration,
    "rounds/": rounds.Rounds,
    "round-files/": rounds.RoundFromFile,
    "rounds/<str:id>/": rounds.RoundDetail,
    "rounds/<str:id>/plan/": rounds.Plan,
    "rounds/<str:id>/open/": rounds.Open,
    "rounds/<str:id>/invitations/": rounds.Invitations,
    "rounds/<str:id>/progress/": rounds.ProgressOfRound,
    "rounds/<str:id>/verdicts/": rounds.VerdictsOfRound,
    "rounds/<str:id>/close/": rounds.Close,
    "rounds/<str:id>/release/": rounds.Release,
    "rounds/<str:id>/dump/": rounds.Dump,
}

urlpatterns = [
    *(path(route, view.as_view()) for route, view in ROUTES.items()),
    path("schema/", Schema.as_view(routes=ROUTES), name="manage_schema"),
    re_path("", unknown),
]
