from database import first_row


def main() -> str:
    first_row(
        """CREATE TABLE IF NOT EXISTS orders (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            item text NOT NULL,
            cents integer NOT NULL,
            paid boolean NOT NULL DEFAULT false
        )"""
    )
    return "migrated"
