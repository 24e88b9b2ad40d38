from functools import cached_property

from django.conf import settings
from django.db import models
from django.utils import timezone

from battles.models import Battle, Output, Prompt, Round
from battles.tokens import TOKEN_LENGTH, new_token, unique_token
from infra.value_checks import WEIGHT_FROM_0_TO_1, check_values
from voting.models.gold import GoldTask
from voting.models.policy import QualityPolicy

LONGEST_COMMENT = 500


class Side(models.TextChoices):
    A = "model_a"
    B = "model_b"


class Winner(models.TextChoices):
    A = "model_a"
    B = "model_b"
    TIE = "tie"
    BOTH_BAD = "both_bad"


class Eligibility(models.TextChoices):
    """Whether a vote counts and, if not, why. Manifests count votes by every reason but GOLD."""

    ELIGIBLE = "eligible"
    AD_HOC = "ad_hoc"
    PROMPT_NOT_APPROVED = "prompt_not_approved"
    OWN_PROMPT = "own_prompt"
    OUTPUT_WITHDRAWN = "output_withdrawn"
    PROVISIONAL = "provisional"
    NOT_QUALIFIED = "not_qualified"
    GOLD = "gold"
    NOT_BLIND = "not_blind"
    ROUND_CLOSED = "round_closed"
    NO_PLACE = "no_place"


@check_values()
class Voter(models.Model):
    """Someone who agreed to the publication of their votes. It outlives the account."""

    class Qualification(models.TextChoices):
        PENDING = "pending"
        PASSED = "passed"
        FAILED = "failed"
        EXEMPT = "exempt"

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token, editable=False)
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="voter")
    joined_at = models.DateTimeField(default=timezone.now)
    consented_at = models.DateTimeField(default=timezone.now)
    window_waived = models.BooleanField(
        "provisional window waived",
        default=False,
        help_text="Votes count from now on. Earlier ones never do.",
    )
    votes_cast = models.PositiveIntegerField(default=0)
    qualification = models.CharField(max_length=7, choices=Qualification, default=Qualification.PENDING)
    qualifying_answers = models.PositiveSmallIntegerField(default=0)
    qualifying_passes = models.PositiveSmallIntegerField(default=0)
    votes_booked_until = models.DateTimeField(null=True, editable=False)
    skips_booked_until = models.DateTimeField(null=True, editable=False)
    is_guest = models.BooleanField("guest", default=False, db_default=False, editable=False)
    must_consent = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="What they agreed to has been replaced."
    )
    nothing_left = models.JSONField(null=True, editable=False)  # see voting.nothing_left

    is_held = False  # see voting.voters.held

    def __str__(self) -> str:
        return self.user.get_username() if self.user else "(deleted account)"

    @cached_property
    def policy(self) -> QualityPolicy:
        """Read once for each request that this voter makes."""
        return QualityPolicy.current()


@check_values()
class Showing(models.Model):
    """One battle put before one voter, with its own random sides."""

    class State(models.TextChoices):
        OPEN = "open"
        VOTED = "voted"
        SKIPPED = "skipped"
        WITHDRAWN = "withdrawn"
        EXPIRED = "expired"  # it can still be answered, or be issued again

    class Place(models.TextChoices):
        """Its claim to be one of the votes that a round's battle needs."""

        HELD = "held"
        COUNTED = "counted"
        VACATED = "vacated"  # its vote has weight 0, and may yet regain some
        REPLACED = "replaced"

    token = models.CharField(max_length=TOKEN_LENGTH, default=new_token, editable=False)
    voter = models.ForeignKey(Voter, models.PROTECT, related_name="showings", db_index=False)
    battle = models.ForeignKey(Battle, models.PROTECT, related_name="showings")
    # The battle's prompt again, so that a voter's history on one prompt is one index look-up.
    prompt = models.ForeignKey(Prompt, models.PROTECT, related_name="+", db_index=False, db_constraint=False)
    left = models.CharField(max_length=7, choices=Side)
    # Where the voter was. For a gold task this need not be the battle's round.
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="showings", db_index=False)
    place = models.CharField(max_length=8, choices=Place, blank=True)
    expires_at = models.DateTimeField(null=True)
    told = models.BooleanField(default=False, help_text="Whether the voter may know the authors.")
    gold_task = models.ForeignKey(
        GoldTask, models.PROTECT, null=True, related_name="showings", db_index=False
    )
    qualifying = models.BooleanField(default=False)
    ad_hoc = models.BooleanField(default=False)
    state = models.CharField(max_length=9, choices=State, default=State.OPEN)
    shown_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            unique_token("showing"),
            models.UniqueConstraint(fields=["voter", "battle"], name="one_showing_per_voter_and_battle"),
            # With two open, one reveal could name an author in the other. Ad hoc outputs are used once.
            models.UniqueConstraint(
                fields=["voter"],
                condition=models.Q(state="open", ad_hoc=False),
                name="one_open_showing_per_voter",
            ),
        ]
        indexes = [
            models.Index(
                fields=["round"], condition=models.Q(round__isnull=False), name="showings_in_rounds"
            ),
            models.Index(
                fields=["gold_task"], condition=models.Q(gold_task__isnull=False), name="gold_showings"
            ),
            models.Index(fields=["voter", "prompt"], name="showings_by_prompt"),
            models.Index(fields=["voter", "-id"], name="showings_newest_first"),
            models.Index(
                fields=["voter"],
                condition=models.Q(state__in=["open", "expired"]),
                name="answerable_showings",
            ),
            models.Index(fields=["expires_at"], condition=models.Q(place="held"), name="held_places"),
        ]

    def __str__(self) -> str:
        return f"Showing {self.pk}"

    @property
    def is_on_a_rounds_battle(self) -> bool:
        """A gold task that is shown in a round is no part of its protocol."""
        return self.round_id is not None and self.gold_task_id is None

    @property
    def outputs(self) -> tuple[Output, Output]:
        """Left, then right."""
        a, b = self.battle.output_a, self.battle.output_b
        return (a, b) if self.left == Side.A else (b, a)


@check_values()
class Vote(models.Model):
    token = models.CharField(max_length=TOKEN_LENGTH, default=new_token, editable=False)
    showing = models.OneToOneField(Showing, models.PROTECT, related_name="vote")
    winner = models.CharField(max_length=8, choices=Winner)
    eligibility = models.CharField(max_length=24, choices=Eligibility)
    cast_at = models.DateTimeField(default=timezone.now)
    time_to_vote = models.DurationField(help_text="From the first time that the battle was shown.")
    language = models.CharField(
        max_length=24, blank=True, help_text="Of the prompt as shown; blank if original."
    )
    reasons = models.JSONField(null=True, help_text="The names of those that the voter tapped.")

    class Meta:
        constraints = [unique_token("vote")]

    def __str__(self) -> str:
        return f"Vote {self.pk}"


class Comment(models.Model):
    """A voter's own words on their vote. They are never published, and go with the account."""

    vote = models.OneToOneField(Vote, models.PROTECT, related_name="comment")
    text = models.TextField(max_length=LONGEST_COMMENT)

    def __str__(self) -> str:
        return f"Comment {self.pk}"


@check_values(WEIGHT_FROM_0_TO_1)
class FrozenWeight(models.Model):
    """The weight that a round's counted vote had at the close, and keeps in every later dump."""

    vote = models.OneToOneField(Vote, models.PROTECT, primary_key=True, related_name="frozen")
    weight = models.FloatField()

    def __str__(self) -> str:
        return str(self.weight)
