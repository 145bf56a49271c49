import os
from typing import Any

import psycopg
from psycopg.rows import dict_row


def first_row(statement: str, *values: Any) -> dict[str, Any] | None:
    with psycopg.connect(os.environ["DATABASE_URL"], row_factory=dict_row, connect_timeout=10) as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchone() if cursor.description else None
