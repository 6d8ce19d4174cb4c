"""Plan mode: draft a plan, run each step as a ReAct agent, and put the checked findings into a report."""
