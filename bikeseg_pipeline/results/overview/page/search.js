// The search for a station, by any words of its name or by its id, whatever their case and accents.

const MATCHES_SHOWN = 8;

function startSearch() {
  const [input, list] = [byId("search"), byId("matches")];
  const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const texts = DATA.stations.map(({ station_id, name }) => folded(`${station_id} ${name}`));
  let active = 0;

  function open(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  }

  function activate(index) {
    const options = list.querySelectorAll("[role=option]");
    active = (index + options.length) % options.length;
    options.forEach((option, other) => option.setAttribute("aria-selected", other === active));
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  }

  function search() {
    const wanted = folded(input.value.trim());
    const isExact = (place) =>
      ["station_id", "name"].some((key) => folded(DATA.stations[place][key]) === wanted);
    const found = range(texts.length).filter((place) =>
      wanted.split(/\s+/).every((word) => texts[place].includes(word)),
    );
    const options = [...new Set([...found.filter(isExact), ...found])]
      .slice(0, MATCHES_SHOWN)
      .map((place) => {
        const station = DATA.stations[place];
        const attributes = { role: "option", id: `match-${place}`, "data-station": place };
        return element(
          "div",
          attributes,
          mark(segmentOf(station)),
          station.name,
          element("small", {}, station.station_id),
        );
      });
    list.replaceChildren(
      ...(options.length ? options : [element("p", { class: "note" }, "No station matches.")]),
    );
    activate(0);
    open(wanted !== "");
  }

  input.addEventListener("input", search);
  input.addEventListener("focus", search);
  input.addEventListener("blur", () => open(false));
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      activate(active + step);
    }
    if (event.key === "Enter" && !list.hidden) list.querySelector("[aria-selected=true]")?.click();
    if (event.key === "Escape") open(false);
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Or the list would close before the click.
  list.addEventListener("click", () => open(false));
}
