"""What a model's card says. Staff supply it, and nothing here affects a battle or a rating."""

from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models
from django.db.models import Q

CARD_FIELDS = (
    "size",
    "context_length",
    "release_date",
    "open_weights",
    "input_price",
    "output_price",
    "link",
    "description",
)
PRICE_PLACES = 6
# A comparison with NULL passes a check, so these allow what is unknown.
CARD_VALUES = (
    Q(size__gt=0),
    Q(context_length__gt=0),
    Q(input_price__gte=0),
    Q(output_price__gte=0),
    Q(link="") | Q(link__istartswith="https://") | Q(link__istartswith="http://"),
)


class WithCard(models.Model):
    size = models.PositiveBigIntegerField(null=True, blank=True, validators=[MinValueValidator(1)])
    context_length = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(2 * 10**9)]
    )
    release_date = models.DateField(null=True, blank=True)
    open_weights = models.BooleanField(null=True, blank=True)
    input_price = models.DecimalField(
        max_digits=12, decimal_places=PRICE_PLACES, null=True, blank=True, validators=[MinValueValidator(0)]
    )
    output_price = models.DecimalField(
        max_digits=12, decimal_places=PRICE_PLACES, null=True, blank=True, validators=[MinValueValidator(0)]
    )
    link = models.CharField(
        max_length=500,
        blank=True,
        validators=[
            URLValidator(["http", "https"], message="Give an address that starts with https:// or http://.")
        ],
    )
    description = models.CharField(max_length=2000, blank=True)

    class Meta:
        abstract = True
