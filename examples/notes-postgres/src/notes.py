import re

from flask import request
from flask.typing import ResponseReturnValue

from database import query

# PostgreSQL's text cannot hold NUL or half of a surrogate pair, and its bigint holds any 18 digits.
VALID_TEXT = re.compile(r"[^\x00\ud800-\udfff]{1,10000}")
VALID_ID = re.compile(r"[0-9]{1,18}")
NOT_FOUND = {"error": "There is no such note."}, 404


def main() -> ResponseReturnValue:
    # Fission passes the route's {id} in this header.
    note_id = request.headers.get("X-Fission-Params-Id")
    if note_id is None:
        return create_note() if request.method == "POST" else list_notes()
    if not VALID_ID.fullmatch(note_id):
        return NOT_FOUND
    return delete_note(int(note_id)) if request.method == "DELETE" else read_note(int(note_id))


def list_notes() -> ResponseReturnValue:
    return query("SELECT * FROM notes ORDER BY id DESC LIMIT 100")


def create_note() -> ResponseReturnValue:
    body = request.get_json(silent=True)
    text = body.get("text") if isinstance(body, dict) else None
    if not isinstance(text, str) or not VALID_TEXT.fullmatch(text):
        return {"error": 'Send JSON such as {"text": "Buy milk"}, with 1 to 10000 characters of text.'}, 400
    [note] = query("INSERT INTO notes (text) VALUES (:text) RETURNING *", text=text)
    return note, 201, {"Location": f"/notes/{note['id']}"}


def read_note(note_id: int) -> ResponseReturnValue:
    notes = query("SELECT * FROM notes WHERE id = :id", id=note_id)
    return notes[0] if notes else NOT_FOUND


def delete_note(note_id: int) -> ResponseReturnValue:
    deleted = query("DELETE FROM notes WHERE id = :id RETURNING id", id=note_id)
    return ("", 204) if deleted else NOT_FOUND
