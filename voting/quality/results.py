from dataclasses import dataclass

from django.db import transaction

from voting.models import Assessment, GoldTask


@dataclass(frozen=True)
class Weighing:
    """The weights of one moment's eligible votes, rulings included. They live in memory and in dumps."""

    reduced: dict[str, float]  # by vote token; the votes that are absent weigh 1
    assessments: list[Assessment]
    doubtful_gold: list[int]

    def weight_of(self, vote_token: str) -> float:
        return self.reduced.get(vote_token, 1.0)

    @transaction.atomic
    def store(self) -> None:
        """Replace the assessments that staff see, and flag gold tasks. Call it outside the cut."""
        Assessment.objects.all().delete()
        # Another weighing may be storing its own; either's rows will do.
        Assessment.objects.bulk_create(self.assessments, batch_size=2000, ignore_conflicts=True)
        GoldTask.objects.filter(pk__in=self.doubtful_gold).update(flagged=True)
