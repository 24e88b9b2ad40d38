import secrets
from urllib.parse import quote

from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models

from battles.models import Round
from battles.tokens import TOKEN_LENGTH, new_token
from humaneval_ratings.records import MAX_NAME_LENGTH
from voting.models.votes import Voter


def new_code() -> str:
    return secrets.token_hex(4).upper()


class Invitation(models.Model):
    """A link that lets a team or a paid crowd vote without a sign-up form or a provisional window."""

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH, help_text="For staff only.")
    round = models.ForeignKey(
        Round,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="invitations",
        help_text="Blank for the open arena.",
    )
    places = models.PositiveIntegerField(
        default=50, validators=[MaxValueValidator(10**6)], help_text="How many people may join."
    )
    quota = models.PositiveIntegerField(
        default=100,
        validators=[MinValueValidator(1), MaxValueValidator(10**6)],
        help_text="Votes for each of them.",
    )
    shared_code = models.CharField(
        "completion code",
        max_length=MAX_NAME_LENGTH,
        blank=True,
        help_text="If your crowd platform sets one. Left blank, each participant gets their own.",
    )
    completion_url = models.URLField(
        "completion address",
        max_length=500,
        blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text="Where they go with their code, as Prolific gives it. {code} stands for the code.",
    )
    idle_minutes = models.PositiveIntegerField(
        "minutes until a place is abandoned",
        null=True,
        blank=True,
        default=120,
        validators=[MinValueValidator(1), MaxValueValidator(10**6)],
        help_text="Without a vote for this long, an unfinished place comes free. Blank for never.",
    )
    active = models.BooleanField(default=True, help_text="Untick it to stop more people from joining.")
    covers_extensions = models.BooleanField(
        default=False, help_text="Its people are invited to each later extension too, with the same quota."
    )
    # Each covered extension gets a copy, so that quotas, codes and work stay apart.
    original = models.ForeignKey("self", models.CASCADE, null=True, editable=False, related_name="copies")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["original", "round"], name="one_copy_per_extension")]

    def __str__(self) -> str:
        return self.name


class Participant(models.Model):
    invitation = models.ForeignKey(Invitation, models.PROTECT, related_name="participants")
    voter = models.ForeignKey(Voter, models.PROTECT, related_name="participations")
    label = models.CharField(max_length=MAX_NAME_LENGTH, blank=True, help_text="Their name or platform id.")
    own_code = models.CharField(max_length=8, default=new_code)
    votes = models.PositiveIntegerField(default=0)
    joined_at = models.DateTimeField(auto_now_add=True)
    last_vote_at = models.DateTimeField(null=True)
    code_shown_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["invitation", "voter"], name="one_place_per_voter"),
            models.UniqueConstraint(
                fields=["invitation", "label"], condition=~models.Q(label=""), name="one_place_per_label"
            ),
        ]

    def __str__(self) -> str:
        return self.label or f"Participant {self.pk}"

    @property
    def completion_code(self) -> str:
        return self.invitation.shared_code or self.own_code

    @property
    def completion_url(self) -> str:
        return self.invitation.completion_url.replace("{code}", quote(self.completion_code, safe=""))

    @property
    def is_done(self) -> bool:
        return self.votes >= self.invitation.quota
