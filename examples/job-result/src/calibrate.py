from statistics import mean, stdev

from flask import request


def main() -> dict[str, float]:
    """The range that lies within three standard deviations of the samples' mean."""
    samples: list[float] = request.get_json()["samples"]
    center, margin = mean(samples), 3 * stdev(samples)
    return {"low": center - margin, "high": center + margin}
