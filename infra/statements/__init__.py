"""Queries that are compiled once, for the busiest requests: a vote, and a kept page or answer.

Django takes several times longer to turn a queryset into SQL than the database takes to run it. These helpers
keep the SQL, and PostgreSQL keeps its plan. Everything else should use the ORM as usual.
"""

from infra.statements.compiling import Update, compiled, compiled_update
from infra.statements.storing import insert, store_fields

__all__ = ["Update", "compiled", "compiled_update", "insert", "store_fields"]
