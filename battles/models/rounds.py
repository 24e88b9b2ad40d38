import re
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from battles.models.contestants import Contestant
from battles.models.frozen import Freezable
from battles.models.generation_settings import GenerationSettings
from battles.models.prompts import PromptSet
from battles.reasons import validate_reasons
from battles.texts import is_name
from battles.tokens import TOKEN_LENGTH, new_token
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.value_checks import check_values

PROTOCOL_FIELDS = (
    "name",
    "description",
    "overall_set",
    "battles_per_model",
    "votes_per_battle",
    "counting",
    "qualification",
    "settings",
    "seed",
    "voters",
    "reveal",
    "private",
    "extends",
    "baseline",
    "stop",
    "margin",
    "close",
    "close_at",
    "ask_why",
    "reasons",
)
# With its dimensions, these make an extension's votes comparable with the first round's.
SHARED_FIELDS = ("overall_set", "settings", "counting", "votes_per_battle", "ask_why", "reasons")
QUESTION_FIELDS = ("criterion", "prompt_set", "guidance", "examples", "hide_prompt", "reasons")
DEFAULT_MARGIN = 0.1
MAX_GUIDANCE = 10_000
EXAMPLES_DIVIDER = "\n---\n"


def validate_name(name: str) -> None:
    if not (is_name(name) and name == name.strip()):
        raise ValidationError("A name is one line of text, with no space around it.")


class Dimension(Freezable):
    """A prompt set and the single criterion that voters choose by."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True, validators=[validate_name])
    criterion = models.CharField(max_length=500, help_text="The question put to voters.")
    prompt_set = models.ForeignKey(PromptSet, models.PROTECT, related_name="dimensions")
    guidance = models.TextField(
        blank=True, max_length=MAX_GUIDANCE, help_text="How voters should judge, in Markdown."
    )
    examples = models.TextField(
        blank=True,
        max_length=MAX_GUIDANCE,
        help_text="Shown below the guidance. Put a line of --- between two.",
    )
    hide_prompt = models.BooleanField(default=False, help_text="For judging looks alone.")
    reasons = models.TextField(
        blank=True,
        validators=[validate_reasons],
        help_text="What voters can tap to say why, one to a line. Blank for those of the round.",
    )
    made_by = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        edited = Dimension.objects.filter(pk=self.pk).exclude(criterion=self.criterion).exists()
        super().save(*args, **kwargs)
        if edited:
            self.translations.all().delete()

    @property
    def listed_examples(self) -> list[str]:
        examples = (each.strip() for each in re.split(r"(?m)^---\s*$", self.examples))
        return [each for each in examples if each]

    def frozen_fields(self) -> tuple[str, ...]:
        # A draft's battles are thrown away if its question changes before it has opened.
        asked = self.battles.exclude(round__state=Round.State.DRAFT).exists()
        return ("name", *QUESTION_FIELDS) if asked else ()


@check_values()
class Round(Freezable):
    """A benchmark with a frozen, published protocol; or imported history, which has only a name."""

    DOCUMENTS = ("protocol_bytes", "closing_bytes")  # large, and so deferred wherever they are not read

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSING = "closing"  # voting has ended, and a worker has yet to freeze the weights
        CLOSED = "closed"

    class Counting(models.TextChoices):
        MAJORITY = "majority", "By weighted majority"
        VOTES = "votes", "By single votes"

    class Voters(models.TextChoices):
        ANYONE = "anyone", "Anyone with an account"
        INVITED = "invited", "Invited voters only"

    class Reveal(models.TextChoices):
        CLOSE = "close", "At the close"
        VOTE = "vote", "After each vote"
        NEVER = "never", "Never"

    class Stop(models.TextChoices):
        NEVER = "never", "When every battle is judged"
        DECIDED = "decided", "As soon as the votes can tell"

    class Close(models.TextChoices):
        BY_HAND = "by_hand", "By hand"
        WHEN_DONE = "when_done", "By itself, when it is done"

    class AskWhy(models.TextChoices):
        OPTIONAL = "optional", "Voters may say why"
        REQUIRED = "required", "Voters must give a reason or a comment"
        NEVER = "never", "Voters are not asked"

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True, validators=[validate_name])
    description = models.TextField(blank=True)
    source = models.CharField(max_length=MAX_NAME_LENGTH, blank=True, editable=False)
    state = models.CharField(max_length=7, choices=State, default=State.DRAFT, editable=False)
    organisers = models.ManyToManyField(
        User, blank=True, limit_choices_to={"is_staff": True}, related_name="+"
    )

    extends = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, editable=False, related_name="+"
    )
    # Where a chain of extensions starts. Its name is on their battles, and its organisers are theirs.
    first_round = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, editable=False, related_name="extensions"
    )

    contestants = models.ManyToManyField(Contestant, related_name="rounds", verbose_name="models")
    opponents = models.ManyToManyField(
        Contestant,
        blank=True,
        related_name="+",
        help_text="Of an extension. Blank for all the earlier models.",
    )
    baseline = models.ForeignKey(
        Contestant,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Every battle is against this model.",
    )
    dimensions = models.ManyToManyField(Dimension, blank=True, related_name="rounds")
    overall_set = models.ForeignKey(
        PromptSet,
        models.PROTECT,
        null=True,
        blank=True,
        help_text="Also ask for overall preference, on this set.",
    )
    battles_per_model = models.PositiveIntegerField(
        default=10_000,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
        help_text="In all, shared equally among the dimensions.",
    )
    votes_per_battle = models.PositiveSmallIntegerField(
        default=5, validators=[MinValueValidator(1), MaxValueValidator(99)]
    )
    counting = models.CharField(max_length=8, choices=Counting, default=Counting.MAJORITY)
    qualification = models.BooleanField("voters must qualify", default=False)
    settings = models.ForeignKey(
        GenerationSettings,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="rounds",
        verbose_name="generation settings",
        help_text="Blank for imported outputs, whose settings are unknown.",
    )
    seed = models.PositiveBigIntegerField(default=42, validators=[MaxValueValidator(2**53)])
    voters = models.CharField("who may vote", max_length=7, choices=Voters, default=Voters.ANYONE)
    reveal = models.CharField("reveal authors", max_length=5, choices=Reveal, default=Reveal.CLOSE)
    private = models.BooleanField(
        default=False, help_text="Nothing is public until the organisers release it."
    )

    ask_why = models.CharField(max_length=8, choices=AskWhy, default=AskWhy.OPTIONAL, blank=True)
    reasons = models.TextField(
        blank=True,
        validators=[validate_reasons],
        help_text="What voters can tap to say why, one to a line. Blank for the arena's.",
    )

    stop = models.CharField(
        max_length=7,
        choices=Stop,
        default=Stop.NEVER,
        blank=True,
        help_text="Stopping early needs a baseline.",
    )
    margin = models.FloatField(
        default=DEFAULT_MARGIN,
        blank=True,
        validators=[MinValueValidator(0.001), MaxValueValidator(0.49)],
        help_text="At an early stop, a win rate surely this near to 0.5 is called equal.",
    )
    close = models.CharField(max_length=9, choices=Close, default=Close.BY_HAND, blank=True)
    close_at = models.DateTimeField(null=True, blank=True, help_text="In UTC. It closes by itself then.")

    mail_due = models.BooleanField(default=False, editable=False)
    weighed_as = models.CharField(max_length=100, blank=True, editable=False)  # see rounds.watching
    # Those who read its battles while it ran, authors and all.
    readers = models.ManyToManyField(User, editable=False, related_name="rounds_read")
    protocol_bytes = models.BinaryField(null=True)
    closing_bytes = models.BinaryField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True, editable=False)
    closed_at = models.DateTimeField(null=True, editable=False)
    released_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.opened_at is None and Round.objects.filter(pk=self.pk, opened_at__isnull=False).exists():
            raise ValidationError(f"{self} has opened, and cannot be a draft again.")
        super().save(*args, **kwargs)

    def clean(self) -> None:
        self.stop = self.stop or self.Stop.NEVER
        self.close = self.close or self.Close.BY_HAND
        self.ask_why = self.ask_why or self.AskWhy.OPTIONAL
        if self.margin is None:
            self.margin = DEFAULT_MARGIN

    @property
    def first(self) -> "Round":
        """Itself, unless it is an extension."""
        return self.first_round or self

    @property
    def takes_votes(self) -> bool:
        """Its time to close holds even if no sweep has come yet."""
        return self.state == self.State.OPEN and (self.close_at is None or timezone.now() < self.close_at)

    @property
    def stops_early(self) -> bool:
        return self.stop == self.Stop.DECIDED

    @property
    def closes_when_done(self) -> bool:
        return self.stops_early or self.close == self.Close.WHEN_DONE

    @property
    def is_public(self) -> bool:
        return self.opened_at is not None and (not self.private or self.released_at is not None)

    @property
    def reveals_authors(self) -> bool:
        if self.reveal == self.Reveal.NEVER:
            return False
        return self.is_public and (self.reveal == self.Reveal.VOTE or self.state == self.State.CLOSED)

    @property
    def votes_in_secret(self) -> bool:
        """By its protocol, a vote tells no author, and so uses up no output."""
        return self.private or self.reveal != self.Reveal.VOTE

    def frozen_fields(self) -> tuple[str, ...]:
        return () if self.state == self.State.DRAFT else PROTOCOL_FIELDS
