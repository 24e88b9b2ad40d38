from typing import Any

from django.core.exceptions import ValidationError
from django.db import models


class Freezable(models.Model):
    """A row whose judged parts cannot be edited. They are replaced by a new version."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.pk is not None and (frozen := self.frozen_fields()):
            stored = type(self)._base_manager.filter(pk=self.pk).values(*frozen).get()
            if changed := [name for name in frozen if stored[name] != self.serializable_value(name)]:
                raise ValidationError(f"{self} is on the record, so its {changed[0]} cannot change.")
        super().save(*args, **kwargs)

    def frozen_fields(self) -> tuple[str, ...]:
        """The fields that can no longer change."""
        raise NotImplementedError
