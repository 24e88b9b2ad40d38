"""What is compared: models, prompts, outputs, generation, rendering and pairing."""

import infra  # noqa: F401  (for the old names)
