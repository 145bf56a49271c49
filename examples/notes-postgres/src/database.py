import os
from typing import Any

from pg8000.native import Connection


def query(sql: str, **parameters: object) -> list[dict[str, Any]]:
    """Runs one statement. Each `:name` in it is sent apart from the SQL, so a value can never become SQL."""
    # A connection for each call: Fission starts and stops pods at will, and an idle one should hold none.
    with Connection(
        host=os.environ["PGHOST"],
        port=int(os.environ["PGPORT"]),
        database=os.environ["PGDATABASE"],
        user=os.environ["PGUSER"],
        password=os.environ["PGPASSWORD"],
        timeout=10,
    ) as connection:
        rows = connection.run(sql, **parameters) or []
        names = [column["name"] for column in connection.columns or []]
        return [dict(zip(names, row)) for row in rows]
