"""Brain: an AI teammate for Slack that runs on one box of your own."""

import os

__version__ = "0.1.0"

# Both libraries call home unless told otherwise, and both read this only as they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
