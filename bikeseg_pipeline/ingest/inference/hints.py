"""What the words in a header suggest, in many languages.

A hint only chooses among columns whose values already suit a role, and only for a guess that the user sees.
"""

import re
import unicodedata

BIKE = (
    r"bi[kc]|v[eé]lo|r[aä]e?d(er|\b)|rower|[sc]yk|cycl|fiets|pyör|\bkol[ao]?\b|kerékp|велос"
    "|자전거|自転車|可借"
)
DOCK = (
    "dock|doca|slot|stand|rack|place|puesto|posti|stall|borne|ancla|ancor|bases|box|pl[aä]tz|stojak|miejsc"
    "|lock|vagas|hueco|empty|可還|空位"
)
# For each role: words that suggest it, and words that rule it out.
HINTS = {
    "bikes": (BIKE, DOCK),
    "docks": (DOCK, "total|capac|all\\b"),
    "hour": ("^(hour|hr|hh?|hora|heure|ora|uur|stunde|godzina|time|시간|시간대|時)$| (hour|hr|hora)$", ""),
    "duration_s": ("dura|dur[eé]e|dauer|duur|trwania|varighe|kesto|minut|tiempo.*uso|이용시간|利用時間", ""),
    "minutes": (r"\bmin|분|分", ""),
    "row_id": ("^(object ?id|[fgo]id|global ?id|row|index|column 1|_id)$", ""),
    "no_station": (
        "^(total|sum|summe|gesamt|suma|all|year|month|week|day|weekday|day of week|dow|hour|minute"
        "|(is )?(holiday|weekend)|temp|temperature|rain|precipitation|humidity|wind)$",
        "",
    ),
    "temperature_c": (
        "temp(?![os])|lämpötila|hőmérs|teplota|기온|気温|溫度|[°º][cf]",
        "dew|tau|ros[eé]e|roc[ií]o|orvalho|kaste|wet|feel|appar|max|min|máx|mín|soil|boden|water|flag",
    ),
    "precipitation_mm": (
        "pr[eé]cip|rain|regen|niederschlag|neerslag|pluie|lluvia|chuva|pioggia|opad|nedb[oø]r|nederb|sade|강수|降水",
        "accum|acum|cumul|day|daily|24|rate|prob|type|form|flag",
    ),
    "humidity_pct": ("h[uú]mid|humed|umid|feucht|vochtig|wilgot|fukt|kosteus|습도|湿度", "max|min|abs|flag"),
    "pressure_hpa": ("press|presi[oó]n|druck|druk|tryc?k|ciśn|paine|기압|気圧", "max|min|vapo|dampf|flag"),
    "wind_speed_ms": (
        "wind|vent|viento|vind|wiatr|tuul|풍속|風速",
        "dir|richt|rikt|retn|kier|suunta|gust|b[oö]e|rafal|rach|rajad|puuska|chill|max|flag",
    ),
}


def suggests(header: str, role: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\w)_", " ", unicodedata.normalize("NFC", header)).lower()
    for_it, against = HINTS[role]
    return bool(re.search(for_it, words)) and not (against and re.search(against, words))
