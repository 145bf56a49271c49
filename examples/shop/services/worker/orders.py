from flask import Flask, request
from flask.typing import ResponseReturnValue

import pricing
from database import first_row

app = Flask(__name__)

NO_ORDER = {"error": "There is no such order."}, 404


@app.post("/orders")
def place() -> ResponseReturnValue:
    item, quantity = request.json["item"], request.json["quantity"]
    if item not in pricing.CENTS:
        return {"error": "The shop does not sell that."}, 400
    cents = pricing.total(item, quantity)
    return first_row("INSERT INTO orders (item, cents) VALUES (%s, %s) RETURNING *", item, cents), 201


@app.get("/orders/<int:order_id>")
def show(order_id: int) -> ResponseReturnValue:
    return first_row("SELECT * FROM orders WHERE id = %s", order_id) or NO_ORDER


@app.patch("/orders/<int:order_id>")
def mark(order_id: int) -> ResponseReturnValue:
    paid = request.json["paid"]
    return first_row("UPDATE orders SET paid = %s WHERE id = %s RETURNING *", paid, order_id) or NO_ORDER
