"""What each transaction does, for tests that a job's transactions do not grow with its data."""

from contextlib import contextmanager

from django.db import connection


class Transactions(list):
    """The statements of each."""

    def doing(self, start):
        """For each transaction that has statements which begin so, how many."""
        counts = (sum(sql.startswith(start) for sql in statements) for statements in self)
        return [count for count in counts if count]

    @property
    def longest(self):
        return max(map(len, self))


@contextmanager
def watching_transactions():
    """A test runs in one transaction, so the outermost savepoints stand for the product's."""
    seen = Transactions()
    depth = 0

    def note(execute, sql, *arguments):
        nonlocal depth
        if sql.startswith("SAVEPOINT"):
            if not depth:
                seen.append([])
            depth += 1
        elif sql.startswith("RELEASE SAVEPOINT"):
            depth -= 1
        elif depth:
            seen[-1].append(sql)
        return execute(sql, *arguments)

    with connection.execute_wrapper(note):
        yield seen
