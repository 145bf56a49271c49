from flask.typing import ResponseReturnValue
from pg8000.exceptions import Error

from database import query

# The Job runs again whenever the code changes, so every statement must be safe to repeat.
STATEMENTS = [
    "CREATE TABLE IF NOT EXISTS notes (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, text text NOT NULL)",
]


def main() -> ResponseReturnValue:
    try:
        for statement in STATEMENTS:
            query(statement)
    except Error as error:
        # The deploy prints this body. An uncaught exception would reach only the function's log.
        return f"The migration failed: {error}", 500
    return "migrated"
