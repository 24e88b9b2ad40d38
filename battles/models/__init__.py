from battles.models.battles import Battle
from battles.models.contestants import Contestant
from battles.models.outputs import Output
from battles.models.prompts import Category, Modality, Prompt, PromptSet, Tag
from battles.models.rounds import Dimension, Round

__all__ = [
    "Battle",
    "Category",
    "Contestant",
    "Dimension",
    "Modality",
    "Output",
    "Prompt",
    "PromptSet",
    "Round",
    "Tag",
]
