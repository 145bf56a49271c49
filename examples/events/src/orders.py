"""Two versions of one handler. A queue's message arrives as a POST, just as a call to the route does."""

from flask import request
from flask.typing import ResponseReturnValue


def stable() -> ResponseReturnValue:
    return accept_order("stable")


def candidate() -> ResponseReturnValue:
    return accept_order("candidate")


def accept_order(version: str) -> ResponseReturnValue:
    order = request.get_json(silent=True)
    if not isinstance(order, dict) or not isinstance(order.get("item"), str):
        return {"error": 'Send JSON such as {"item": "tea"}.'}, 400
    return {"accepted": order["item"], "version": version}
