from django.db import models
from django.urls import reverse

from battles.tokens import TOKEN_LENGTH
from dumps.models import Dump
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.staff_texts import render_page


class Snapshot(models.Model):
    """All the boards computed from one dump."""

    dump = models.OneToOneField(Dump, models.PROTECT, related_name="snapshot")
    # Bytes, since a JSON column would reorder keys and respell numbers.
    leaderboard_bytes = models.BinaryField()
    audit_bytes = models.BinaryField()
    # Compressed. Null until it is worked out for a dump that has no margins.json, and empty if it cannot be.
    margins_bytes = models.BinaryField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.dump.name


class ModelRecord(models.Model):
    """What one snapshot says about one model. `ratings.timelines` writes and reads it."""

    # By its dump: to find that in a snapshot's row, SQLite would read through the whole leaderboard.
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, to_field="dump", related_name="records")
    model = models.CharField(max_length=MAX_NAME_LENGTH)
    battles = models.PositiveBigIntegerField()
    votes = models.PositiveBigIntegerField()
    lines = models.BinaryField(help_text="Its line on each board.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "snapshot"], name="one_record_per_snapshot")]

    def __str__(self) -> str:
        return self.model


class ModelTally(models.Model):
    """One model's results against each opponent, in one dump. See `ratings.tallies`."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="tallies")
    model = models.CharField(max_length=MAX_NAME_LENGTH)
    boards = models.BinaryField()
    compressed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "snapshot"], name="one_tally_per_snapshot")]

    def __str__(self) -> str:
        return self.model


class Piece(models.Model):
    """Some bytes of a model's results by prompt, or of the explorer's index. See `ratings.pieces`."""

    INDEX = ""  # in the place of a model

    folder = models.CharField(max_length=TOKEN_LENGTH, help_text="That of its dump, which may not exist yet.")
    model = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    start = models.PositiveBigIntegerField()
    packed = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["folder", "model", "start"], name="one_piece_per_place")
        ]

    def __str__(self) -> str:
        return f"Piece {self.pk}"


class OwnPage(models.Model):
    """A page that staff wrote, in one language."""

    HOME = "home"

    slug = models.SlugField(
        "name in the address",
        max_length=60,
        help_text="Such as about, privacy or terms, for /pages/about/. The same in every language. "
        "The name home replaces the heading and the first words of the home page.",
    )
    language = models.CharField(max_length=24)
    title = models.CharField(max_length=MAX_NAME_LENGTH)
    body = models.TextField(
        "text", max_length=100_000, blank=True, help_text="In Markdown, without pictures or HTML."
    )
    in_footer = models.BooleanField("linked in the footer", default=True)
    legal = models.BooleanField(
        "legal notice",
        default=False,
        help_text="Visitors to a members' arena can read it. They can always read privacy and terms.",
    )
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "page"
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["slug", "language"], name="one_page_per_language")]

    def __str__(self) -> str:
        return f"{self.slug} ({self.language})"

    def get_absolute_url(self) -> str:
        return reverse("home") if self.slug == self.HOME else reverse("own_page", args=[self.slug])

    @property
    def html(self) -> str:
        return render_page(self.body)
