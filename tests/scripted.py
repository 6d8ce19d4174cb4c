"""A chat model that gives queued replies and records its prompts."""

from langchain.messages import AIMessage
from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatGeneration, ChatResult


def use(tool, thought="", **arguments):
    return AIMessage(thought, tool_calls=[{"name": tool, "args": arguments, "id": "1"}])


def together(*uses):
    return AIMessage("", tool_calls=[one.tool_calls[0] | {"id": str(at)} for at, one in enumerate(uses)])


class TextModel(BaseChatModel):
    """It cannot bind tools, so it gets the guided reasoner."""

    replies: list
    prompts: list = []
    offered: list = []

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.prompts.append(messages)
        self.offered.append([tool["function"]["name"] for tool in options.get("tools", [])])
        reply = self.replies.pop(0)
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply) if isinstance(reply, str) else reply)])


class ToolModel(TextModel):
    def bind_tools(self, tools, **options):
        return self.bind(tools=tools)
