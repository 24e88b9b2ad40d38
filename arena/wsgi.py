from django.core.wsgi import get_wsgi_application

import arena.celery  # noqa: F401  (names the settings, and points tasks at the broker)

application = get_wsgi_application()
