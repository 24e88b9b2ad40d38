from battles.models.battles import Battle
from battles.models.contestants import Contestant
from battles.models.endpoints import Endpoint
from battles.models.generation_jobs import GenerationFailure, GenerationJob
from battles.models.generation_settings import GenerationSettings
from battles.models.job_runs import JobRun
from battles.models.loose_files import LooseFile
from battles.models.outputs import Output
from battles.models.pool_changes import PoolChange
from battles.models.priorities import PairingPriority, RecentPairing
from battles.models.prompts import Category, Modality, Prompt, PromptSet, Tag
from battles.models.rounds import Dimension, Round
from battles.models.staged import StagedChange, StagedRow, StagedStep
from battles.models.translations import Translation

__all__ = [
    "Battle",
    "Category",
    "Contestant",
    "Dimension",
    "Endpoint",
    "GenerationFailure",
    "GenerationJob",
    "GenerationSettings",
    "JobRun",
    "LooseFile",
    "Modality",
    "Output",
    "PairingPriority",
    "PoolChange",
    "Prompt",
    "PromptSet",
    "RecentPairing",
    "Round",
    "StagedChange",
    "StagedRow",
    "StagedStep",
    "Tag",
    "Translation",
]
