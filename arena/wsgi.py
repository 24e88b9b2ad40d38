import gc

from django.core.wsgi import get_wsgi_application

import arena.celery  # noqa: F401  (names the settings, and points tasks at the broker)

application = get_wsgi_application()

# Most of what a request makes is freed without the collector, whose passes took a tenth of a vote's time.
gc.freeze()
gc.set_threshold(20_000)
