"""Small networks whose results can be worked out by hand."""

import numpy as np
import pandas as pd

HOSTILE = ["</script><script>window.hacked=1</script>", "=1+1", "<img src=x onerror=window.hacked=1> %{x}"]
NAMES = [*HOSTILE, "Praça do Comércio", "Bank", "Court", "Depository", "Exchange"]


def commuters(first_day="2024-04-08", days=7, has_positions=True, open_hours=range(24)):
    """On working days, the 20 bikes of s0 to s3 are at s4 to s7 from 08:00 to 18:00; s1's until 23:00."""
    readings = []
    for time in pd.date_range(first_day, periods=24 * days, freq="h"):
        for number, name in enumerate(NAMES):
            is_away = time.weekday() < 5 and 8 <= time.hour < (23 if number == 1 else 18)
            reading = {"station_id": f"s{number}", "name": name, "time": time, "capacity": 20}
            reading["bikes"] = 20 * (is_away == (number >= 4))
            if has_positions:
                reading |= {"lat": 38.7 + number / 200, "lon": -9.15 + number % 3 / 100}
            if time.hour in open_hours:
                readings.append(reading)
    return pd.DataFrame(readings).to_csv(index=False)


def tides(start, days, seed=0, stations=6):
    """Readings every half hour in a frame. Each station's bikes rise and fall once a day, with some noise."""
    times = pd.date_range(start, periods=round(48 * days), freq="30min", tz="UTC")
    phases = (times.hour + times.minute / 60).to_numpy()[:, None] / 24 + np.arange(stations) % 2 / 2
    noise = np.random.default_rng(seed).normal(0, 0.7, phases.shape)
    bikes = (10 + 11 * np.sin(2 * np.pi * phases) + noise).round().clip(0, 20).astype(int).ravel()
    ids = np.tile([f"s{number}" for number in range(stations)], len(times))
    return pd.DataFrame({"station_id": ids, "time": times.repeat(stations), "bikes": bikes, "capacity": 20})
