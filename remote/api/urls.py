from django.urls import path

from remote.api import content, rounds, uploading
from remote.api.routes import Route
from remote.api.schema import Schema, Whoami

ROUTES: dict[str, type[Route]] = {
    "": Whoami,
    "uploads/": uploading.Uploads,
    "uploads/<slug:id>/": uploading.UploadDetail,
    "jobs/<slug:id>/": uploading.JobDetail,
    "jobs/<slug:id>/archive/": uploading.JobArchive,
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
    "generations/<slug:id>/": content.GenerationDetail,
    "generations/<slug:id>/stop/": content.StopGeneration,
    "generations/<slug:id>/restart/": content.RestartGeneration,
    "rounds/": rounds.Rounds,
    "round-files/": rounds.RoundFromFile,
    "rounds/<slug:id>/": rounds.RoundDetail,
    "rounds/<slug:id>/plan/": rounds.Plan,
    "rounds/<slug:id>/open/": rounds.Open,
    "rounds/<slug:id>/invitations/": rounds.Invitations,
    "rounds/<slug:id>/progress/": rounds.ProgressOfRound,
    "rounds/<slug:id>/verdicts/": rounds.VerdictsOfRound,
    "rounds/<slug:id>/close/": rounds.Close,
    "rounds/<slug:id>/release/": rounds.Release,
    "rounds/<slug:id>/dump/": rounds.Dump,
}

urlpatterns = [
    *(path(route, view.as_view()) for route, view in ROUTES.items()),
    path("schema/", Schema.as_view(routes=ROUTES), name="manage_schema"),
]
