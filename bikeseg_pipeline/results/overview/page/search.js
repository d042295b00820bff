// The search for a station, by any words of its name and id, however they are accented, shortened or punctuated.

const MATCHES_SHOWN = 50;
// Letters that Unicode does not split into a base and an accent.
const PLAIN_LETTERS = { ø: "o", æ: "ae", œ: "oe", ß: "ss", đ: "d", ð: "d", þ: "th", ł: "l", ı: "i", ħ: "h" };

function wordsOf(text) {
  const unaccented = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f'’]/g, "");
  return (
    unaccented
      .replace(/\P{ASCII}/gu, (letter) => PLAIN_LETTERS[letter] ?? letter)
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  );
}

const isSubsequence = (short, long) => new RegExp(`^${[...short].join(".*")}`, "u").test(long);

/** 0 for the same word, and more the looser the likeness: "Av" for "Avenida", "berg" in "Sofienberg", "St" for "Saint". */
function wordDistance(wanted, word) {
  if (word === wanted) return 0;
  if (word.startsWith(wanted)) return 1;
  if (word.includes(wanted)) return 2;
  if (/\d/.test(wanted + word)) return Infinity;
  const [short, long] = wanted.length < word.length ? [wanted, word] : [word, wanted];
  return short.length <= 4 && isSubsequence(short, long) ? 3 : Infinity;
}

/** The places of the stations that match, the best first. */
function findStations(query, index) {
  const wanted = wordsOf(query);
  const found = index.map((words, place) => {
    const distances = wanted.map((one) => Math.min(...words.map((word) => wordDistance(one, word))));
    const { station_id: id, name } = DATA.stations[place];
    const isExact = [id, name].includes(query.trim());
    // A connecting word such as "da" or "and" may be missing from the name.
    const missed = wanted.filter((_, at) => distances[at] === Infinity);
    const isExcused = missed.length < wanted.length - 1 && missed.every((word) => /^\D{1,3}$/.test(word));
    const tier = missed.length ? (isExcused ? 2 : Infinity) : Number(distances.includes(3));
    const distance = distances.filter(Number.isFinite).reduce((sum, each) => sum + each, 0);
    return {
      place,
      tier: isExact ? 0 : wanted.length ? tier : Infinity,
      cost: isExact ? -1 : distance + words.length / 100,
    };
  });
  // A single word resembles too many, so its loose matches count only if there is no close one.
  const loosest = wanted.length > 1 ? 2 : Math.min(2, ...found.map(({ tier }) => tier));
  return found
    .filter(({ tier }) => tier <= loosest)
    .sort((a, b) => a.tier - b.tier || a.cost - b.cost)
    .map(({ place }) => place);
}

function startSearch() {
  const [input, list] = [byId("search"), byId("matches")];
  // A long id is found only by its beginning, or the pieces of a UUID would answer every search for a number.
  const index = DATA.stations.map(({ station_id: id, name }) =>
    wordsOf(id.length > 10 ? name : `${name} ${id}`),
  );
  let active = 0;

  function open(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  }

  function activate(chosen) {
    const options = list.querySelectorAll("[role=option]");
    active = (chosen + options.length) % options.length;
    options.forEach((option, other) => option.setAttribute("aria-selected", other === active));
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    options[active]?.scrollIntoView({ block: "nearest" });
  }

  function search() {
    const query = input.value.trim();
    const byLongId =
      query.length < 6 ? [] : [...PLACES].flatMap(([id, place]) => (id.startsWith(query) ? [place] : []));
    const found = [...new Set([...findStations(query, index), ...byLongId])];
    const options = found.slice(0, MATCHES_SHOWN).map((place) => {
      const station = DATA.stations[place];
      const attributes = { role: "option", id: `match-${place}`, href: stationHash(station), tabindex: -1 };
      return element("a", attributes, mark(segmentOf(station)), station.name);
    });
    const more = found.length > MATCHES_SHOWN ? `; the first ${MATCHES_SHOWN} are listed` : "";
    const tally = found.length ? count(found.length, "station") + more : "No station matches.";
    list.replaceChildren(element("p", { class: "note", role: "status" }, tally), ...options);
    open(query !== "");
    activate(0);
  }

  for (const event of ["input", "focus", "click"]) input.addEventListener(event, search);
  input.addEventListener("blur", () => open(false));
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault();
    if (list.hidden && (step || event.key === "Enter")) search();
    else if (step) activate(active + step);
    else if (event.key === "Enter") list.querySelector("[aria-selected=true]")?.click();
    else if (event.key === "Escape") open(false);
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Or the list would close before the click.
  list.addEventListener("click", () => open(false));
}

if (byId("search")) startSearch();
