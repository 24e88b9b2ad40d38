import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import battles.tokens
import voting.models.invitations


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("battles", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(default=battles.tokens.new_token, editable=False, max_length=24)),
                (
                    "winner",
                    models.CharField(
                        choices=[
                            ("model_a", "A"),
                            ("model_b", "B"),
                            ("tie", "Tie"),
                            ("both_bad", "Both Bad"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "eligibility",
                    models.CharField(
                        choices=[
                            ("eligible", "Eligible"),
                            ("ad_hoc", "Ad Hoc"),
                            ("prompt_not_approved", "Prompt Not Approved"),
                            ("own_prompt", "Own Prompt"),
                            ("output_withdrawn", "Output Withdrawn"),
                            ("provisional", "Provisional"),
                            ("not_qualified", "Not Qualified"),
                            ("gold", "Gold"),
                            ("not_blind", "Not Blind"),
                            ("round_closed", "Round Closed"),
                            ("no_place", "No Place"),
                        ],
                        max_length=24,
                    ),
                ),
                ("cast_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "time_to_vote",
                    models.DurationField(help_text="From the first time that the battle was shown."),
                ),
                (
                    "language",
                    models.CharField(
                        blank=True, help_text="Of the prompt as shown; blank if original.", max_length=24
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Showing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(default=battles.tokens.new_token, editable=False, max_length=24)),
                ("left", models.CharField(choices=[("model_a", "A"), ("model_b", "B")], max_length=7)),
                (
                    "place",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("held", "Held"),
                            ("counted", "Counted"),
                            ("vacated", "Vacated"),
                            ("replaced", "Replaced"),
                        ],
                        max_length=8,
                    ),
                ),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "told",
                    models.BooleanField(default=False, help_text="Whether the voter may know the authors."),
                ),
                ("qualifying", models.BooleanField(default=False)),
                ("ad_hoc", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("voted", "Voted"),
                            ("skipped", "Skipped"),
                            ("withdrawn", "Withdrawn"),
                            ("expired", "Expired"),
                        ],
                        default="open",
                        max_length=9,
                    ),
                ),
                ("shown_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "battle",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="showings",
                        to="battles.battle",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FrozenWeight",
            fields=[
                (
                    "vote",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="frozen",
                        serialize=False,
                        to="voting.vote",
                    ),
                ),
                ("weight", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="GoldTask",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.CharField(
                        choices=[
                            ("model_a", "The first output is better"),
                            ("model_b", "The second output is better"),
                            ("tie", "Neither is better"),
                        ],
                        max_length=7,
                    ),
                ),
                ("active", models.BooleanField(default=True)),
                (
                    "flagged",
                    models.BooleanField(
                        default=False,
                        help_text="Good voters keep failing it. It is not served while flagged.",
                    ),
                ),
                (
                    "battle",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="gold_task",
                        to="battles.battle",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=battles.tokens.new_token, editable=False, max_length=24, unique=True
                    ),
                ),
                ("name", models.CharField(help_text="For staff only.", max_length=200)),
                (
                    "places",
                    models.PositiveIntegerField(
                        default=50,
                        help_text="How many people may join.",
                        validators=[django.core.validators.MaxValueValidator(1000000)],
                    ),
                ),
                (
                    "quota",
                    models.PositiveIntegerField(
                        default=100,
                        help_text="Votes for each of them.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "shared_code",
                    models.CharField(
                        blank=True,
                        help_text="If your crowd platform sets one. Left blank, each participant gets their own.",
                        max_length=200,
                        verbose_name="completion code",
                    ),
                ),
                (
                    "active",
                    models.BooleanField(
                        default=True, help_text="Untick it to stop more people from joining."
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        blank=True,
                        help_text="Blank for the open arena.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="battles.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="QualityPolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "qualification_required",
                    models.BooleanField(
                        default=False, help_text="Voters whose votes already count are exempt."
                    ),
                ),
                (
                    "qualifying_tasks",
                    models.PositiveSmallIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "passes_needed",
                    models.PositiveSmallIntegerField(
                        default=8,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "gold_rate",
                    models.FloatField(
                        default=0.05,
                        help_text="The share of battles that are gold tasks, from 0 to 1.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "parameters",
                    models.JSONField(
                        blank=True, default=dict, help_text="Overrides of the pipeline's defaults."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "quality policy",
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_quality_policy")
                ],
            },
        ),
        migrations.AddField(
            model_name="vote",
            name="showing",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="vote", to="voting.showing"
            ),
        ),
        migrations.AddField(
            model_name="showing",
            name="gold_task",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="showings",
                to="voting.goldtask",
            ),
        ),
        migrations.AddField(
            model_name="showing",
            name="prompt",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="battles.prompt",
            ),
        ),
        migrations.AddField(
            model_name="showing",
            name="round",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="showings",
                to="battles.round",
            ),
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("leak", "It gives its author away"),
                            ("rendering", "It is displayed wrongly"),
                            ("abuse", "It is abusive, unlawful or personal"),
                        ],
                        max_length=10,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "closed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "output",
                    models.ForeignKey(
                        help_text="Empty when it is about the prompt.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="battles.output",
                    ),
                ),
                (
                    "showing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="voting.showing",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Voter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=battles.tokens.new_token, editable=False, max_length=24, unique=True
                    ),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("consented_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "window_waived",
                    models.BooleanField(
                        default=False,
                        help_text="Votes count from now on. Earlier ones never do.",
                        verbose_name="provisional window waived",
                    ),
                ),
                ("votes_cast", models.PositiveIntegerField(default=0)),
                (
                    "qualification",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("exempt", "Exempt"),
                        ],
                        default="pending",
                        max_length=7,
                    ),
                ),
                ("qualifying_answers", models.PositiveSmallIntegerField(default=0)),
                ("qualifying_passes", models.PositiveSmallIntegerField(default=0)),
                ("votes_booked_until", models.DateTimeField(editable=False, null=True)),
                ("skips_booked_until", models.DateTimeField(editable=False, null=True)),
                (
                    "user",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="voter",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="showing",
            name="voter",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="showings",
                to="voting.voter",
            ),
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=battles.tokens.new_token, editable=False, max_length=24, unique=True
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("answering", "Answering"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=9,
                    ),
                ),
                ("offered_at", models.DateTimeField(null=True)),
                ("asked_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "prompt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="battles.prompt"
                    ),
                ),
                (
                    "showing",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="question",
                        to="voting.showing",
                    ),
                ),
                (
                    "voter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="questions",
                        to="voting.voter",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "label",
                    models.CharField(blank=True, help_text="Their name or platform id.", max_length=200),
                ),
                ("own_code", models.CharField(default=voting.models.invitations.new_code, max_length=8)),
                ("votes", models.PositiveIntegerField(default=0)),
                ("joined_at", models.DateTimeField(auto_now_add=True)),
                (
                    "invitation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="participants",
                        to="voting.invitation",
                    ),
                ),
                (
                    "voter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="participations",
                        to="voting.voter",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assessment",
            fields=[
                ("token", models.CharField(max_length=24, primary_key=True, serialize=False)),
                ("source", models.CharField(blank=True, max_length=200, verbose_name="imported from")),
                ("score", models.FloatField(db_index=True)),
                ("weight", models.FloatField(verbose_name="mean weight")),
                ("votes", models.PositiveIntegerField(verbose_name="eligible votes")),
                ("concern", models.TextField(blank=True)),
                ("evidence", models.JSONField(help_text="Pairs of a label and a finding.")),
                ("assessed_at", models.DateTimeField()),
                (
                    "voter",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assessment",
                        to="voting.voter",
                    ),
                ),
            ],
            options={
                "verbose_name": "voter assessment",
            },
        ),
        migrations.CreateModel(
            name="Ruling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(db_index=True, max_length=24, verbose_name="voter's token")),
                (
                    "kind",
                    models.CharField(
                        choices=[("excluded", "Excluded"), ("trusted", "Trusted")], max_length=8
                    ),
                ),
                ("reason", models.TextField()),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lifted_at", models.DateTimeField(null=True)),
                ("lifted_because", models.TextField(blank=True)),
                (
                    "lifted_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "made_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("lifted_at", None)), fields=("token",), name="one_ruling_in_force"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(fields=("token",), name="unique_vote_token"),
        ),
        migrations.AddIndex(
            model_name="showing",
            index=models.Index(
                condition=models.Q(("round__isnull", False)), fields=["round"], name="showings_in_rounds"
            ),
        ),
        migrations.AddIndex(
            model_name="showing",
            index=models.Index(
                condition=models.Q(("gold_task__isnull", False)), fields=["gold_task"], name="gold_showings"
            ),
        ),
        migrations.AddIndex(
            model_name="showing",
            index=models.Index(fields=["voter", "prompt"], name="showings_by_prompt"),
        ),
        migrations.AddIndex(
            model_name="showing",
            index=models.Index(fields=["voter", "-id"], name="showings_newest_first"),
        ),
        migrations.AddIndex(
            model_name="showing",
            index=models.Index(
                condition=models.Q(("state__in", ["open", "expired"])),
                fields=["voter"],
                name="answerable_showings",
            ),
        ),
        migrations.AddIndex(
            model_name="showing",
            index=models.Index(
                condition=models.Q(("place", "held")), fields=["expires_at"], name="held_places"
            ),
        ),
        migrations.AddConstraint(
            model_name="showing",
            constraint=models.UniqueConstraint(fields=("token",), name="unique_showing_token"),
        ),
        migrations.AddConstraint(
            model_name="showing",
            constraint=models.UniqueConstraint(
                fields=("voter", "battle"), name="one_showing_per_voter_and_battle"
            ),
        ),
        migrations.AddConstraint(
            model_name="showing",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ad_hoc", False), ("state", "open")),
                fields=("voter",),
                name="one_open_showing_per_voter",
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("invitation", "voter"), name="one_place_per_voter"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(("label", ""), _negated=True),
                fields=("invitation", "label"),
                name="one_place_per_label",
            ),
        ),
    ]
