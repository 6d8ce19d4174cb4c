from workspace import *  # noqa: F403
