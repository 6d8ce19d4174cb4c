"""What a goal wants to know, where it is freer than a question: a trend, the leaders, a forecast, and so on."""

import re

THEMES = {
    "change": r"why\b.*\b(?:f[ae]ll|drop|declin|dip|r[io]se|increas|decreas|gr[eo]w|jump|spike|chang|down|up\b)"
    r"|(?:the|a) (?:\w+ )?(?:fall|drop|decline|dip|rise|increase|decrease|jump|spike|slump)\b",
    "drivers": r"dr[io]v(?:e|ing)|factor|caus|influenc|affect|predictor|reduc|lower|improv|at risk|why\b",
    "forecast": r"forecast|outlook|projection|predict\b|next (?:\w+ )?(?:week|month|quarter|year)",
    "cohorts": r"cohort|retention|retain|repeat (?:\w+ )?(?:purchas|buy|custom|order)|loyal|come back",
    "concentration": r"concentrat|pareto|depend(?:ent|ence)\b|relian|80/20",
    "unusual": r"unusual|anomal|odd\b|strange|suspicious",
    "trend": r"trend|over time|growth|season",
    "leaders": r"best|worst|top\b|lead(?:er|ing)|rank|biggest|largest|highest|lowest|strongest|weakest|compar",
    "spread": r"spread|distribut|outlier",
    "correlations": r"correlat|relationship",
    "review": r"review|perform|how (?:did|are|is|do)|overview|summar",
    "quality": r"data quality|quality of the data|missing values|blanks",
    "clean": r"clean|tidy|duplicate",
}
FILLERS = (
    r"analy|explor|investigat|examin|study|understand|explain|assess|evaluat|insight|pattern|key|main|interest|notab"
    r"|importan|quality|full|recommend|finding|go|happen|do|write|deep|dive|everything|picture|story|behind|report"
    r"|f[ae]ll|drop|declin|next|repeat|risk|sell|business|manager|check|look|help|need"
)


def themes_in(goal: str) -> list[str]:
    """In the order in which the goal names them."""
    found = {
        theme: match.start() for theme, words in THEMES.items() if (match := re.search(rf"(?i)\b(?:{words})", goal))
    }
    if "change" in found:
        found.pop("drivers", None)
    return sorted(found, key=found.__getitem__)


def is_about_analysis(word: str) -> bool:
    """Such a word need not match anything in the data."""
    return bool(re.match(f"(?i){FILLERS}", word) or themes_in(word))
