import json
import os

from flask import request
from flask.typing import ResponseReturnValue

LIMITS: dict[str, float] = json.loads(os.environ["LIMITS"])


def main() -> ResponseReturnValue:
    reading = request.args.get("reading", type=float)
    if reading is None:
        return {"error": "Give a number, as in ?reading=21."}, 400
    return {"normal": LIMITS["low"] <= reading <= LIMITS["high"], **LIMITS}
