"""What is planted in the generated city: its kinds of station, kinds of rider and tickets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StationType:
    """Where such stations lie, and the fill that the night van leaves them with."""

    centre_km: tuple[float, float]
    spread_km: tuple[float, float]
    night_fill: float


@dataclass(frozen=True)
class RiderType:
    """A habit: a ride from home to a kind of station, and mostly one back."""

    share: float
    destination: str
    hours: tuple[float, float]
    spread_h: float
    working_day_chance: float
    day_off_chance: float
    ticket_id: str
    ride_back_chance: float = 1.0


STATION_TYPES = {
    "residential": StationType((0.0, 2.6), (3.2, 1.3), 0.9),
    "office": StationType((0.0, 0.2), (1.0, 0.7), 0.08),
    "campus": StationType((-2.4, 0.6), (0.6, 0.6), 0.2),
    "waterfront": StationType((0.0, -2.2), (2.4, 0.2), 0.35),
    "nightlife": StationType((0.6, -1.2), (0.8, 0.3), 0.1),
}

# The two kinds of commuter differ only in their hours, so places and tickets cannot tell them apart.
# Most visitors ride too little to be segmented.
RIDER_TYPES = {
    "early commuter": RiderType(0.22, "office", (6.7, 16.0), 0.4, 0.92, 0.04, "11"),
    "late commuter": RiderType(0.24, "office", (9.0, 18.7), 0.4, 0.92, 0.04, "11"),
    "student": RiderType(0.18, "campus", (10.7, 14.2), 0.6, 0.88, 0.06, "21"),
    "night rider": RiderType(0.15, "nightlife", (21.2, 23.1), 0.4, 0.45, 0.7, "12", ride_back_chance=0.6),
    "weekend rider": RiderType(0.16, "waterfront", (11.3, 16.8), 0.8, 0.04, 0.92, "31"),
    "visitor": RiderType(0.05, "waterfront", (12.0, 16.0), 1.5, 0.02, 0.1, "31"),
}

SINGLE_RIDE = "32"

# Ticket id: tariff, service brand, user type, fare zone.
PRODUCTS = {
    "11": ("Annual pass", "Bike and transit", "Adult", ""),
    "12": ("Monthly pass", "Bike", "Adult", ""),
    "21": ("Monthly pass", "Bike and transit", "Student", ""),
    "31": ("Day pass", "Bike", "Adult", ""),
    SINGLE_RIDE: ("Single ride", "Bike", "Adult", ""),
}
