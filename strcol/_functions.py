"""The name that the first release's pickles give its functions, as in a saved pipeline."""

from strcol._api.functions import *  # noqa: F403
