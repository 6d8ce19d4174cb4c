"""Ask a model what it thinks of a report."""

import re

from langchain.messages import HumanMessage, SystemMessage

from ..events import Review, Thought
from ..models import prompts
from ..models.model import Model, ModelError
from ..models.replies import spoken
from ..run import Run

GOOD_ENOUGH = 4
POINTS = {"answers_question": "question", "cites_numbers": "numbers", "clear_conclusion": "conclusion"}


async def faults_in_review(run: Run, model: Model, report: str) -> str:
    """The review in words if the report should be revised. A review that fails costs the report nothing."""
    request = HumanMessage(f"Question: {run.question}\n\nReport:\n{report[:5000]}")
    try:
        reply = spoken(await model.complete([SystemMessage(prompts.REVIEW), request], run.emit))
    except ModelError:
        reply = ""
    marks = {
        name: int(found[1]) for name, word in POINTS.items() if (found := re.search(rf"(?i){word}\W+([1-5])\b", reply))
    }
    if len(marks) < len(POINTS):
        run.emit(Thought(agent="reviewer", text="The model gave no usable rating."))
        return ""
    comment = re.search(r"(?i)comment\W+(.{1,300})", reply)
    review = Review.model_validate(marks | {"comment": comment[1] if comment else ""})
    run.emit(review)
    return f"A review rated the report {review}" if review.overall < GOOD_ENOUGH else ""
