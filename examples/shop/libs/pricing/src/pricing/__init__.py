CENTS = {"tea": 450, "coffee": 700}
BULK_QUANTITY = 10


def total(item: str, quantity: int) -> int:
    """In cents. A bulk order costs a tenth less."""
    cents = CENTS[item] * quantity
    return cents * 9 // 10 if quantity >= BULK_QUANTITY else cents
