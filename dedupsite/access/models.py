from django.contrib.auth.models import Group
from django.db import models


class Role(models.Model):
    """Which group stands for a built-in role, and the permissions that it was ever given."""

    name = models.CharField(primary_key=True, max_length=20)
    group = models.ForeignKey(Group, models.CASCADE, related_name="+")
    given = models.JSONField(default=list)

    class Meta:
        default_permissions = ()
