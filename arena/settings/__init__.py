"""Every setting comes from the environment; docs/settings.md lists them."""

import django_stubs_ext

from arena.settings.accounts import *
from arena.settings.jobs import *
from arena.settings.languages import *
from arena.settings.looks import *
from arena.settings.monitoring import *
from arena.settings.product import *
from arena.settings.public import *
from arena.settings.security import *
from arena.settings.sign_on import *
from arena.settings.storage import *
from arena.settings.web import *

django_stubs_ext.monkeypatch()  # lets classes say ModelAdmin[Prompt] at run time
