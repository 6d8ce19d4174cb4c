from query import *  # noqa: F403
