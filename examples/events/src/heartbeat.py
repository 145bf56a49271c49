from flask import request


def main() -> str:
    # Nothing reads a scheduled call's response, so the log is its only trace.
    print(f"heartbeat from {request.headers.get('X-Fission-Timer-Name')}", flush=True)
    return "ok"
