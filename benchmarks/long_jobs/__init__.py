"""The jobs that write much, each set up at a large size on simulated data, for `benchmarks.voter_waits`."""

from collections.abc import Callable

from benchmarks.long_jobs import accounts, texts, votes
from benchmarks.long_jobs.setting_up import Job

JOBS: dict[str, Callable[[float], Job]] = {
    "close": votes.close,
    "open": votes.open_,
    "read": votes.read,
    "agree": votes.agree,
    "exclude": votes.exclude,
    "unanimous": votes.unanimous,
    "import": votes.import_,
    "replace": votes.replace,
    "prompts": texts.prompts,
    "newer-prompts": texts.newer_prompts,
    "approve": texts.approve,
    "outputs": texts.outputs,
    "newer-outputs": texts.newer_outputs,
    "translations": texts.translations,
    "newer-translations": texts.newer_translations,
    "discard": texts.discard,
    "rename": texts.rename,
    "review": texts.review,
    "adopt": texts.adopt,
    "takedown": texts.takedown,
    "gold": texts.gold,
    "stand-ins": texts.stand_ins,
    "account": accounts.account,
    "user": accounts.user,
    "guest": accounts.guest,
    "rulings": accounts.rulings,
    "sweeps": accounts.sweeps,
}
