import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import battles.models.endpoints
import battles.models.rounds
import battles.tokens


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Category",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "modality",
                    models.CharField(
                        choices=[
                            ("text", "Text"),
                            ("image", "Image"),
                            ("audio", "Audio"),
                            ("video", "Video"),
                        ],
                        default="text",
                        help_text="What the models produce.",
                        max_length=8,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "categories",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Contestant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("maker", models.CharField(blank=True, max_length=200)),
                ("licence", models.CharField(blank=True, max_length=200)),
                (
                    "aliases",
                    models.TextField(
                        blank=True,
                        help_text="Other names for it or its maker, one a line. An output that uses one is held for review.",
                    ),
                ),
                (
                    "unreleased",
                    models.BooleanField(
                        default=False,
                        help_text="It plays only in private rounds, and no public page names it.",
                    ),
                ),
                (
                    "entered_at",
                    models.DateTimeField(
                        editable=False, help_text="When it had its first battle.", null=True
                    ),
                ),
                ("retired_at", models.DateTimeField(editable=False, null=True)),
                (
                    "api_name",
                    models.CharField(
                        blank=True,
                        help_text="What the endpoint calls it.",
                        max_length=200,
                        verbose_name="API name",
                    ),
                ),
                (
                    "produces",
                    models.CharField(
                        choices=[("text", "Text"), ("image", "Image")], default="text", max_length=8
                    ),
                ),
                (
                    "sees_images",
                    models.BooleanField(default=False, verbose_name="takes prompts with a picture"),
                ),
                (
                    "hears_audio",
                    models.BooleanField(default=False, verbose_name="takes prompts with a sound"),
                ),
                (
                    "answers_ad_hoc",
                    models.BooleanField(
                        default=True,
                        help_text="Within the daily quotas, at your expense.",
                        verbose_name="answers voters' own prompts",
                    ),
                ),
                (
                    "takes_system_prompt",
                    models.BooleanField(
                        default=True, help_text="If not, the system prompt opens the first message."
                    ),
                ),
                ("takes_temperature", models.BooleanField(default=True)),
                ("takes_image_size", models.BooleanField(default=True)),
                (
                    "token_limit_as",
                    models.CharField(
                        choices=[
                            ("max_tokens", "max_tokens (most servers)"),
                            ("max_completion_tokens", "max_completion_tokens (OpenAI's reasoning models)"),
                            ("not_sent", "It cannot take a token limit"),
                        ],
                        default="max_tokens",
                        max_length=24,
                        verbose_name="send the token limit as",
                    ),
                ),
                (
                    "reasoning_tokens",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Added to the token limit.",
                        validators=[django.core.validators.MaxValueValidator(10000000)],
                        verbose_name="extra tokens for reasoning",
                    ),
                ),
            ],
            options={
                "verbose_name": "model",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "base_url",
                    models.CharField(
                        help_text="Such as https://api.openai.com/v1 or http://localhost:11434/v1.",
                        max_length=500,
                        validators=[battles.models.endpoints.validate_base_url],
                        verbose_name="base URL",
                    ),
                ),
                (
                    "key_variable",
                    models.CharField(
                        blank=True,
                        help_text="The environment variable that holds the key, such as ARENA_KEY_OPENAI. Never the key itself. Blank if the server needs none.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\AARENA_KEY_[A-Z0-9_]+\\Z",
                                "Give a variable's name that starts with ARENA_KEY_.",
                            )
                        ],
                    ),
                ),
                (
                    "concurrency",
                    models.PositiveSmallIntegerField(
                        default=4,
                        help_text="The most calls at once, from all of the arena's processes together.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(32),
                        ],
                    ),
                ),
                (
                    "timeout",
                    models.PositiveSmallIntegerField(
                        default=300,
                        help_text="Seconds that one whole call may take.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(30000),
                        ],
                    ),
                ),
                (
                    "paused_until",
                    models.DateTimeField(editable=False, help_text="Set by its Retry-After.", null=True),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="JobRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(default=battles.tokens.new_token, editable=False, max_length=24)),
                (
                    "job",
                    models.CharField(
                        choices=[
                            ("publish", "Publish a dump"),
                            ("generate", "Generate outputs"),
                            ("answer", "Answer a voter's question"),
                            ("sweep_questions", "Find waiting questions"),
                            ("expire_showings", "Free abandoned places in rounds"),
                            ("clear_sessions", "Delete expired sessions"),
                        ],
                        max_length=32,
                    ),
                ),
                ("by_hand", models.BooleanField(default=False)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("done", "Done"),
                            ("idle", "Nothing to do"),
                            ("failed", "Failed"),
                            ("killed", "Killed"),
                        ],
                        default="running",
                        max_length=7,
                    ),
                ),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "ended_at",
                    models.DateTimeField(help_text="For a killed run, when that was noticed.", null=True),
                ),
                ("error", models.TextField(blank=True)),
                ("traceback", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "background job",
            },
        ),
        migrations.CreateModel(
            name="PromptSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="RecentPairing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first", models.BigIntegerField()),
                ("second", models.BigIntegerField()),
                ("repeat", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="PairingPriority",
            fields=[
                (
                    "contestant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="priority",
                        serialize=False,
                        to="battles.contestant",
                    ),
                ),
                ("rating", models.FloatField()),
                ("margin", models.FloatField(help_text="Half the width of its interval.")),
                ("weight", models.FloatField()),
            ],
        ),
        migrations.AddField(
            model_name="contestant",
            name="endpoint",
            field=models.ForeignKey(
                blank=True,
                help_text="Blank if its outputs are only imported.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="contestants",
                to="battles.endpoint",
            ),
        ),
        migrations.CreateModel(
            name="GenerationSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("system_prompt", models.TextField(blank=True)),
                (
                    "temperature",
                    models.FloatField(
                        default=0.7,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2),
                        ],
                    ),
                ),
                (
                    "max_tokens",
                    models.PositiveIntegerField(
                        default=2048,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                        verbose_name="token limit",
                    ),
                ),
                (
                    "image_size",
                    models.CharField(
                        default="1024x1024",
                        help_text="The only setting that image models get.",
                        max_length=9,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[0-9]+x[0-9]+\\Z", "Give a width and a height, such as 1024x1024."
                            )
                        ],
                    ),
                ),
                ("is_default", models.BooleanField(default=False, editable=False, verbose_name="default")),
            ],
            options={
                "verbose_name_plural": "generation settings",
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_default", True)),
                        fields=("is_default",),
                        name="one_default_settings",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Prompt",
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
                    "key",
                    models.CharField(
                        blank=True,
                        help_text="How files of outputs refer to this prompt. Left blank, it is made from the text.",
                        max_length=200,
                        verbose_name="id in its set",
                    ),
                ),
                ("turns", models.JSONField()),
                ("html", models.JSONField(editable=False)),
                (
                    "attachment",
                    models.JSONField(editable=False, help_text="A stored picture or sound.", null=True),
                ),
                ("fingerprint", models.CharField(db_index=True, editable=False, max_length=32)),
                (
                    "origin",
                    models.CharField(
                        choices=[("curated", "Curated"), ("ad_hoc", "Ad hoc"), ("gold", "Gold")],
                        default="curated",
                        editable=False,
                        max_length=8,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("submitted", "Submitted"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("retired", "Retired"),
                            ("taken_down", "Taken down"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("decided_at", models.DateTimeField(editable=False, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("replaced_at", models.DateTimeField(editable=False, null=True)),
                (
                    "author",
                    models.ForeignKey(
                        editable=False,
                        help_text="The voter who typed or offered it.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "category",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="prompts",
                        to="battles.category",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "prompt_set",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="prompts",
                        to="battles.promptset",
                    ),
                ),
                ("tags", models.ManyToManyField(blank=True, related_name="prompts", to="battles.tag")),
            ],
        ),
        migrations.CreateModel(
            name="Output",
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
                    "status",
                    models.CharField(
                        choices=[
                            ("ready", "Ready"),
                            ("held", "Held for review"),
                            ("rejected", "Rejected"),
                            ("replaced", "Replaced"),
                            ("taken_down", "Taken down"),
                        ],
                        default="ready",
                        max_length=12,
                    ),
                ),
                (
                    "leak",
                    models.CharField(
                        blank=True, editable=False, max_length=200, verbose_name="name that it uses"
                    ),
                ),
                ("reviewed_at", models.DateTimeField(editable=False, null=True)),
                (
                    "sent",
                    models.JSONField(
                        editable=False, help_text="The settings in the request, as really sent.", null=True
                    ),
                ),
                (
                    "media",
                    models.JSONField(
                        editable=False, help_text="The stored picture, sound or video.", null=True
                    ),
                ),
                ("fingerprint", models.CharField(editable=False, max_length=32)),
                ("length", models.PositiveIntegerField(editable=False, null=True)),
                ("markdown", models.PositiveIntegerField(editable=False, null=True)),
                ("lists", models.PositiveIntegerField(editable=False, null=True)),
                ("headers", models.PositiveIntegerField(editable=False, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("turns", models.JSONField()),
                ("html", models.JSONField(editable=False)),
                (
                    "contestant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="outputs",
                        to="battles.contestant",
                        verbose_name="model",
                    ),
                ),
                (
                    "settings",
                    models.ForeignKey(
                        help_text="Unknown when imported.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="outputs",
                        to="battles.generationsettings",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="outputs",
                        to="battles.prompt",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GenerationFailure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cause", models.TextField()),
                ("failed_at", models.DateTimeField(auto_now=True)),
                (
                    "contestant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="battles.contestant",
                        verbose_name="model",
                    ),
                ),
                (
                    "settings",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="battles.generationsettings",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="battles.prompt"
                    ),
                ),
            ],
            options={
                "verbose_name": "failed call",
            },
        ),
        migrations.CreateModel(
            name="GenerationJob",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token_budget",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="No new prompt is started once this many tokens, in and out, are used.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2000000000),
                        ],
                    ),
                ),
                (
                    "minutes",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Counted from when the job starts.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="deadline in minutes",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("incomplete", "Incomplete"),
                            ("stopped", "Stopped"),
                        ],
                        default="waiting",
                        editable=False,
                        max_length=10,
                    ),
                ),
                ("stored", models.PositiveIntegerField(default=0, editable=False)),
                ("missing", models.PositiveIntegerField(editable=False, null=True)),
                (
                    "tokens",
                    models.PositiveBigIntegerField(default=0, editable=False, verbose_name="tokens used"),
                ),
                ("report", models.TextField(blank=True, editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(editable=False, null=True)),
                (
                    "contestants",
                    models.ManyToManyField(related_name="+", to="battles.contestant", verbose_name="models"),
                ),
                (
                    "settings",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="battles.generationsettings",
                    ),
                ),
                (
                    "prompt_set",
                    models.ForeignKey(
                        blank=True,
                        help_text="Blank for every set. Only approved prompts are asked.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="battles.promptset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dimension",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=200, unique=True, validators=[battles.models.rounds.validate_name]
                    ),
                ),
                ("criterion", models.CharField(help_text="The question put to voters.", max_length=500)),
                (
                    "prompt_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="dimensions",
                        to="battles.promptset",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Round",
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
                    "name",
                    models.CharField(
                        max_length=200, unique=True, validators=[battles.models.rounds.validate_name]
                    ),
                ),
                ("description", models.TextField(blank=True)),
                ("source", models.CharField(blank=True, editable=False, max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("closing", "Closing"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        editable=False,
                        max_length=7,
                    ),
                ),
                (
                    "battles_per_model",
                    models.PositiveIntegerField(
                        default=10000,
                        help_text="In all, shared equally among the dimensions.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "votes_per_battle",
                    models.PositiveSmallIntegerField(
                        default=5,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(99),
                        ],
                    ),
                ),
                (
                    "counting",
                    models.CharField(
                        choices=[("majority", "By weighted majority"), ("votes", "By single votes")],
                        default="majority",
                        max_length=8,
                    ),
                ),
                ("qualification", models.BooleanField(default=False, verbose_name="voters must qualify")),
                (
                    "seed",
                    models.PositiveBigIntegerField(
                        default=42, validators=[django.core.validators.MaxValueValidator(9007199254740992)]
                    ),
                ),
                (
                    "voters",
                    models.CharField(
                        choices=[("anyone", "Anyone with an account"), ("invited", "Invited voters only")],
                        default="anyone",
                        max_length=7,
                        verbose_name="who may vote",
                    ),
                ),
                (
                    "reveal",
                    models.CharField(
                        choices=[("close", "At the close"), ("vote", "After each vote")],
                        default="close",
                        max_length=5,
                        verbose_name="reveal authors",
                    ),
                ),
                (
                    "private",
                    models.BooleanField(
                        default=False, help_text="Nothing is public until the organisers release it."
                    ),
                ),
                ("protocol_bytes", models.BinaryField(null=True)),
                ("closing_bytes", models.BinaryField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("opened_at", models.DateTimeField(editable=False, null=True)),
                ("closed_at", models.DateTimeField(editable=False, null=True)),
                ("released_at", models.DateTimeField(editable=False, null=True)),
                (
                    "contestants",
                    models.ManyToManyField(
                        related_name="rounds", to="battles.contestant", verbose_name="models"
                    ),
                ),
                (
                    "dimensions",
                    models.ManyToManyField(blank=True, related_name="rounds", to="battles.dimension"),
                ),
                (
                    "organisers",
                    models.ManyToManyField(
                        blank=True,
                        limit_choices_to={"is_staff": True},
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "overall_set",
                    models.ForeignKey(
                        blank=True,
                        help_text="Also ask for overall preference, on this set.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="battles.promptset",
                    ),
                ),
                (
                    "settings",
                    models.ForeignKey(
                        blank=True,
                        help_text="Blank for imported outputs, whose settings are unknown.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="battles.generationsettings",
                        verbose_name="generation settings",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Battle",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(default=battles.tokens.new_token, editable=False, max_length=24)),
                (
                    "free_places",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="In a round: the votes that it needs and that no open showing is about to give.",
                    ),
                ),
                (
                    "dimension",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="battles",
                        to="battles.dimension",
                    ),
                ),
                (
                    "output_a",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="battles_as_a",
                        to="battles.output",
                    ),
                ),
                (
                    "output_b",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="battles_as_b",
                        to="battles.output",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="battles",
                        to="battles.prompt",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="battles",
                        to="battles.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Translation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        max_length=24,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}\\Z",
                                "Give a tag in lower case, such as de or pt-br.",
                            )
                        ],
                    ),
                ),
                ("turns", models.JSONField()),
                ("html", models.JSONField(editable=False)),
                ("machine_made", models.BooleanField(default=False, help_text="Voters are told.")),
                ("made_by", models.CharField(blank=True, editable=False, max_length=200)),
                (
                    "corrected_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dimension",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="translations",
                        to="battles.dimension",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="translations",
                        to="battles.prompt",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="output",
            index=models.Index(
                condition=models.Q(("status", "ready")),
                fields=["prompt", "contestant", "settings", "fingerprint", "id"],
                name="ready_outputs",
            ),
        ),
        migrations.AddConstraint(
            model_name="output",
            constraint=models.UniqueConstraint(
                models.F("prompt"),
                models.F("contestant"),
                django.db.models.functions.comparison.Coalesce("settings", 0),
                condition=models.Q(("status", "replaced"), _negated=True),
                name="one_output_per_prompt_model_and_settings",
            ),
        ),
        migrations.AddConstraint(
            model_name="generationfailure",
            constraint=models.UniqueConstraint(
                fields=("contestant", "settings", "prompt"), name="one_failure_per_missing_output"
            ),
        ),
        migrations.AddIndex(
            model_name="battle",
            index=models.Index(
                condition=models.Q(("round__isnull", False)), fields=["round"], name="battles_in_rounds"
            ),
        ),
        migrations.AddIndex(
            model_name="battle",
            index=models.Index(
                condition=models.Q(("dimension__isnull", False)),
                fields=["dimension"],
                name="battles_in_dimensions",
            ),
        ),
        migrations.AddIndex(
            model_name="battle",
            index=models.Index(fields=["prompt", "-id"], name="battles_newest_first"),
        ),
        migrations.AddIndex(
            model_name="battle",
            index=models.Index(
                condition=models.Q(("free_places__gt", 0)),
                fields=["round", "free_places", "id"],
                name="battle_queue",
            ),
        ),
        migrations.AddConstraint(
            model_name="battle",
            constraint=models.UniqueConstraint(fields=("token",), name="unique_battle_token"),
        ),
        migrations.AddConstraint(
            model_name="battle",
            constraint=models.CheckConstraint(
                condition=models.Q(("output_a__lt", models.F("output_b"))), name="battle_outputs_in_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="battle",
            constraint=models.UniqueConstraint(
                models.F("output_a"),
                models.F("output_b"),
                django.db.models.functions.comparison.Coalesce("round", 0),
                django.db.models.functions.comparison.Coalesce("dimension", 0),
                name="one_battle_per_pair_criterion_and_round",
            ),
        ),
        migrations.AddIndex(
            model_name="prompt",
            index=models.Index(fields=["status", "origin", "token"], name="prompt_walk"),
        ),
        migrations.AddConstraint(
            model_name="prompt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replaced_at", None)),
                fields=("prompt_set", "key"),
                name="one_prompt_per_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="translation",
            constraint=models.UniqueConstraint(
                fields=("prompt", "language"), name="one_translation_per_prompt"
            ),
        ),
        migrations.AddConstraint(
            model_name="translation",
            constraint=models.UniqueConstraint(
                fields=("dimension", "language"), name="one_translation_per_criterion"
            ),
        ),
        migrations.AddConstraint(
            model_name="translation",
            constraint=models.CheckConstraint(
                condition=models.Q(("prompt", None), ("dimension", None), _connector="XOR"),
                name="translates_one_thing",
                violation_error_message="Choose either a prompt or a dimension.",
            ),
        ),
    ]
