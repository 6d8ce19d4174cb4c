"""The baseline: the same model writes SQL from the raw schema, with one retry on an error."""

from dataclasses import replace
from pathlib import Path

import duckdb
from langchain.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from tabletrace.agent import connect
from tabletrace.background import wait_for
from tabletrace.settings import load_settings

from .marking import Reply

INSTRUCTIONS = "Write one DuckDB SQL query that answers the last question. Reply with the query only."


def ask_plainly(model_name: str, files: list[Path], questions: list[str]) -> Reply:
    choice = load_settings().choice(model_name)
    if choice is None:
        raise SystemExit("The plain-SQL baseline needs a model.")
    model = wait_for(connect(choice))
    # What follows the query is never used, and is most of a small model's time.
    model = replace(model, chat=model.chat.model_copy(update={"stop": [";"]}))
    with duckdb.connect() as database:
        for file in files:
            database.execute(f'CREATE TABLE "{file.stem}" AS FROM read_csv(?)', [str(file)])
        database.execute(
            "SET enable_external_access = false; SET max_execution_time = 30000; SET lock_configuration = true"
        )
        schema = "\n".join(sql for (sql,) in database.execute("SELECT sql FROM duckdb_tables()").fetchall())
        messages: list[AnyMessage] = [SystemMessage(f"{INSTRUCTIONS}\n\n{schema}"), HumanMessage("\n".join(questions))]
        for calls in (1, 2):
            reply = wait_for(model.complete(messages, lambda _: None)).text
            sql = reply.split("```")[1].removeprefix("sql") if "```" in reply else reply
            try:
                table = database.execute(sql.split(";")[0]).df()
            except (duckdb.Error, AttributeError) as error:
                messages += [AIMessage(reply), HumanMessage(f"{str(error)[:300]}\nWrite the corrected query.")]
            else:
                return Reply("answered", table.head(20).to_csv(index=False, header=False, sep="\t"), table, calls=calls)
    return Reply("failed", reply, calls=calls)
