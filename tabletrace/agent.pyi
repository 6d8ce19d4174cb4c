from agent import *  # noqa: F403
