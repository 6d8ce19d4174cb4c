"""Find out by its behaviour whether a model can be trusted to call tools."""

from typing import TYPE_CHECKING, Any

from .model import Model, ToolsUnsupported

if TYPE_CHECKING:
    from langchain.messages import AIMessage, AnyMessage

TEXT: dict[str, Any] = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}


def _tool(name: str, description: str, **properties: dict[str, Any]) -> dict[str, Any]:
    parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return {"name": name, "description": description, "parameters": parameters}


PROBE_TOOL = _tool("count_rows", "Count the rows of a table.", table=TEXT)
TRIAL_TOOLS = [
    _tool("aggregate", "SQL figures, such as avg(x), for each of `by`.", show=TEXTS, by=TEXTS, where=TEXT),
    _tool("filter", "List the rows that meet a SQL condition.", where=TEXT),
]
TRIAL_TABLE = "Use the tools on the table trips(city, fare, paid). If it lacks what is asked, say so and call no tool."


async def calls_tools_reliably(model: Model) -> bool:
    """Nearly every model passes the first test, so a small one gets the rest: each is a habit that native use needs."""
    from langchain.messages import HumanMessage, SystemMessage, ToolMessage

    async def reply_to(messages: "list[AnyMessage]", tools: list[dict[str, Any]]) -> "AIMessage":
        return await model.complete(messages, lambda _: None, tools)

    try:
        first = await reply_to([HumanMessage("Use the tool to count the rows of sales.")], [PROBE_TOOL])
    except ToolsUnsupported:
        return False
    if [call["args"].get("table") for call in first.tool_calls] != ["sales"]:
        return False
    if not model.is_small:
        return True
    opening: list[AnyMessage] = [SystemMessage(TRIAL_TABLE)]
    asked = [*opening, HumanMessage("Which city has the highest average fare, among fares over 5?")]
    call = await reply_to(asked, TRIAL_TOOLS)
    if not _is_the_right_call(call):
        return False
    rows = ToolMessage("city,avg_fare\nLyon,9.75\nOslo,14.25\nPorto,12.5", tool_call_id=call.tool_calls[0]["id"] or "")
    answer = await reply_to([*asked, call, rows], TRIAL_TOOLS)
    if answer.tool_calls or "Oslo" not in answer.text or "14.25" not in answer.text:
        return False
    lacking = await reply_to([*opening, HumanMessage("What is the average tip by driver?")], TRIAL_TOOLS)
    return not lacking.tool_calls and bool(lacking.text.strip())


def _is_the_right_call(reply: "AIMessage") -> bool:
    if [call["name"] for call in reply.tool_calls] != ["aggregate"]:
        return False
    given = {name: "".join(str(value).lower().split()) for name, value in reply.tool_calls[0]["args"].items()}
    wanted = {"show": "avg(fare)", "by": "city", "where": "fare>5"}
    return all(text in given.get(name, "") for name, text in wanted.items())
