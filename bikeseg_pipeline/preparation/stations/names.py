"""What names and ids say: whether two are alike, and whether one suggests a depot or no station at all."""

import re
import unicodedata
from difflib import SequenceMatcher

# The vocabulary is in the form that `normalised` gives: lower case, without accents or punctuation.
TEST_WORDS = r"test|tests|teste|testes|testing|test(station|stasjon)|prueba|pruebas|testowa|dummy|sys\d+"
WORKSHOP_WORDS = "workshop|repair|repairs|maintenance|정비센터|維修中心"
# Many real stations have one of these in their name.
DEPOT_WORDS = (
    "depot|warehouse|atelier|entrepot|taller|almacen|deposito|oficina"
    "|armazem|officina|magazzino|werkstatt|werkplaats|verksted|verkstad|varikko|warsztat|magazyn|serwis"
)
PLACE_WORDS = (
    "street|st|road|rd|lane|ln|ave|avenue|blvd|boulevard|drive|dr|way|square|sq|park|plaza|place|district"
    "|valley|rue|rua|calle|via|union|bus|tram|rail|train|transit|home|office"
)
STATION_WORDS = (
    "station|stations|stacja|stacji|stanici|estacion|estacao|stazione|stasjon|borne|dock|hub|kiosk|rack"
)
LINKING_WORDS = "de|del|du|des|da|do|di|la|l|of|a|the|der|einer"

SUSPECT = f"(?:{TEST_WORDS}|{WORKSHOP_WORDS}|{DEPOT_WORDS})"
# "Depot Street", "Union Depot" and "Rue de l'Atelier" are addresses, whatever their use.
ADDRESS = re.compile(
    rf"\b{SUSPECT} (?:{PLACE_WORDS})\b|\b(?:{PLACE_WORDS}) (?:(?:{LINKING_WORDS}) )*{SUSPECT}\b"
)
FILLER = re.compile(rf"{STATION_WORDS}|{LINKING_WORDS}|\d+")
ABSENCE_WORDS = (
    "virtual|virtuelle|virtuale|wirtualna|no|not|out|outside|off|unknown|undefined|lost|missing|stolen|dockless"
    "|undocked|free|freefloating|poza|mimo|fuera|fora|fuori|hors|sin|sem|sans|inconnue?|desconocid[oa]"
    "|ausserhalb|keine|ohne|unbekannte?|buiten|geen|utenfor|utanfor"
)
# Some word for absence, and otherwise only such words and fillers. nextbike writes "BIKE 12345".
PLACEHOLDER = re.compile(
    rf"(?=.*\b(?:{ABSENCE_WORDS})\b)"
    rf"(?:(?:{ABSENCE_WORDS}|{STATION_WORDS}|{LINKING_WORDS}|at|docked|float|floating|bike|oficjalna)\b ?)+"
    r"|bike \d{4,}"
)
SIMILAR_SPELLING = 0.8


def normalised(text: str) -> str:
    """The words of a name, without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    bare = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))
    return " ".join(word for word in re.findall(r"[^\W_]+", bare) if word != "and")


def name_key(name: str, source_id: str) -> str:
    """A name for comparing. Some operators put the id before it, as in "1001 - Terreaux"."""
    return normalised(name).removeprefix(f"{normalised(source_id)} ")


def number_key(source_id: str) -> str:
    """An id without the zeros that a spreadsheet drops: 001059 gives 1059, and 5379.10 gives 5379.1."""
    if number := re.fullmatch(r"0*(\d+?)(?:\.0*|(\.\d+?)0*)?", source_id):
        return number[1] + (number[2] or "")
    return source_id


def are_similar(one: str, other: str) -> bool:
    """Whether two name keys may be spellings of one name."""
    words, other_words = set(one.split()), set(other.split())
    if words <= other_words or other_words <= words:
        return True
    # "5 St & Main" and "9 St & Main" are spelled almost alike.
    if re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    first, second = sorted((one, other))
    return SequenceMatcher(None, first, second).ratio() >= SIMILAR_SPELLING


def suggests_depot(key: str) -> bool:
    """Whether a depot, workshop or test station might have this name. So might a real station."""
    return bool(re.search(rf"\b{SUSPECT}\b", ADDRESS.sub("", key)))


def suggests_staff(key: str) -> bool:
    """Whether the name is one that few real stations have."""
    return bool(re.search(rf"\b(?:{TEST_WORDS}|{WORKSHOP_WORDS})\b", ADDRESS.sub("", key)))


def says_only_test(key: str) -> bool:
    """Whether a name has nothing of a place in it, as "Test Station 2"."""
    words = [word for word in key.split() if not FILLER.fullmatch(word)]
    return bool(words) and all(re.fullmatch(TEST_WORDS, word) for word in words)


def is_placeholder(key: str) -> bool:
    """Whether a name is what operators write for a bike that was left outside any station."""
    return bool(PLACEHOLDER.fullmatch(key))
