// The station explorer: the map, and the typical days and outages of what is chosen.

const SLOT_HOURS = range(72).map((slot) => (slot + 0.5) / 3);
const SLOT_TIMES = range(72).map((slot) => clock(slot / 3));
const KINDS_KNOWN = [0, 1].filter((kind) => DATA.segments.some((s) => s.profile[kind].some(Number.isFinite)));

const typicalPlace = (segment) =>
  DATA.stations.findIndex(({ station_id }) => station_id === segment.typical_station_id);

function startStations() {
  const map = byId("station-map") && new StationMap(byId("station-map"), (place) => choose({ place }));

  let lastPlace = typicalPlace(DATA.segments[0]);

  function choose({ place, segment }) {
    const station = DATA.stations[place];
    lastPlace = place ?? lastPlace;
    if (station) segment = SEGMENTS.get(station.segment_id);
    for (const chip of byId("segment-chips").querySelectorAll("button")) {
      const isPressed = chip.dataset.segment === (station ? "" : String(segment.segment_id));
      chip.setAttribute("aria-pressed", isPressed);
      if (isPressed) chip.parentElement.scrollLeft = chip.offsetLeft - 60; // On a phone, the row scrolls.
    }
    describe(station, segment);
    drawTypicalDays(station, segment);
    drawNeeds(station ?? segment);
    map?.show(mapLayers(place, station ? undefined : segment));
    if (station) map?.reveal(place);
  }

  document.addEventListener("click", ({ target }) => {
    const { segment, station } = target.closest("[data-segment], [data-station]")?.dataset ?? {};
    if (station) choose({ place: Number(station) });
    else if (segment) choose({ segment: SEGMENTS.get(Number(segment)) });
    else if (segment === "") choose({ place: lastPlace });
  });
  byId("outages")?.addEventListener("change", ({ target }) => {
    for (const lists of document.querySelectorAll("[data-day-kind]"))
      lists.hidden = lists.dataset.dayKind !== target.value;
  });
  startSearch();
  choose({ place: lastPlace });
}

function mapLayers(place, chosen) {
  const layers = [NO_SEGMENT, ...DATA.segments].map((segment) => ({
    colour: segment.colour,
    shape: segment.shape,
    places: range(DATA.stations.length).filter((other) => segmentOf(DATA.stations[other]) === segment),
    isFaint: segment === NO_SEGMENT || Boolean(chosen && segment !== chosen),
  }));
  layers.sort((a, b) => b.isFaint - a.isFaint);
  return place === undefined ? layers : [...layers, { places: [place], isRing: true }];
}

function describe(station, segment) {
  const link = (data, text) => element("a", { href: "#stations", ...data }, text);
  const sure = "that a fit on other weeks places";
  let about;
  if (station) {
    about = [`Id ${station.station_id}${station.capacity ? `, ${count(station.capacity, "dock")}` : ""}. `];
    if (segment) about.push("In ", link({ "data-segment": segment.segment_id }, segment.name), ". ");
    else about.push(`It has no segment${station.left_out_reason ? `: ${station.left_out_reason}` : ""}.`);
    if (station.role)
      about.push(`Its own role: ${station.role}${station.stock_level ? `, with ${station.stock_level} stock` : ""}. `);
    if (station.confidence !== null)
      about.push(`Confidence: ${percent(station.confidence)} ${sure} it alike.`);
  } else {
    const typical = typicalPlace(segment);
    about = [
      count(segment.stations, "station"),
      ", such as ",
      link({ "data-station": typical }, DATA.stations[typical].name),
    ];
    about.push(
      segment.confidence === null
        ? "."
        : `. Confidence: ${percent(segment.confidence)} ${sure} one of them alike.`,
    );
  }
  byId("detail-name").replaceChildren(mark(segment ?? NO_SEGMENT), (station ?? segment).name);
  byId("detail-about").replaceChildren(...about);
}

/** A layout with a panel for each kind of day, and the traces that `tracesOf(kind)` gives for each. */
function drawByKind(id, tracesOf, yaxis, layout = {}) {
  const width = 1 / KINDS_KNOWN.length;
  const axes = KINDS_KNOWN.map((_, panel) => [
    `xaxis${panel ? 2 : ""}`,
    hourAxis({
      tickvals: [6, 12, 18],
      domain: [panel * width + (panel ? 0.025 : 0), (panel + 1) * width - (panel ? 0 : 0.025)],
    }),
  ]);
  const traces = KINDS_KNOWN.flatMap((kind, panel) =>
    tracesOf(kind).map((t) => ({ ...t, xaxis: panel ? "x2" : "x" })),
  );
  const annotations = KINDS_KNOWN.map((kind, panel) => {
    const place = { xref: `${panel ? "x2" : "x"} domain`, x: 0, yref: "paper", y: 1, yanchor: "bottom" };
    return { ...place, text: DAY_KINDS[kind], showarrow: false };
  });
  const margin = { l: 46, r: 0, t: 24, b: 22 };
  draw(id, traces, { ...Object.fromEntries(axes), yaxis, annotations, margin, ...layout });
}

function drawTypicalDays(station, segment) {
  byId("typical").hidden = !segment;
  if (!segment) return;
  const curve = ({ profile, name }, kind, color) => {
    const hovertemplate = `${plain(name)}<br>%{text}: %{y:.1f} %<extra></extra>`;
    return {
      x: SLOT_HOURS,
      y: profile[kind],
      text: SLOT_TIMES,
      mode: "lines",
      line: { color, width: 2 },
      hovertemplate,
    };
  };
  const tracesOf = (kind) => [
    spread(segment, kind),
    curve(segment, kind, segment.colour),
    ...(station ? [curve(station, kind, COLOURS.ink)] : []),
  ];
  byId("typical").style.setProperty("--colour", segment.colour);
  byId("station-key").hidden = !station;
  setTitle("typical-title", "Typical days", UNITS[DATA.signal]);
  drawByKind("typical-days", tracesOf, signalAxis(DATA.signal));
}

/** The band between a segment's low and high curves: one outline for each stretch of open hours. */
function spread({ low, high, colour }, kind) {
  const stretches = [[]];
  low[kind].forEach((value, slot) =>
    Number.isFinite(value) ? stretches.at(-1).push(slot) : stretches.push([]),
  );
  const outline = (out, back) =>
    stretches.flatMap((slots) => [...slots.map(out), ...slots.map(back).reverse(), null]);
  const hour = (slot) => SLOT_HOURS[slot];
  const y = outline(
    (slot) => low[kind][slot],
    (slot) => high[kind][slot],
  );
  return {
    x: outline(hour, hour),
    y,
    mode: "none",
    fill: "toself",
    fillcolor: translucent(colour, 0.18),
    hoverinfo: "skip",
  };
}

function drawNeeds(chosen) {
  byId("needs").hidden = !chosen.needs.some(Boolean);
  if (byId("needs").hidden) return;
  const hours = range(24);
  const bars = (y, color, label) => {
    const hovertext = hours.map((hour) => `${clock(hour)}–${clock(hour + 1)}: ${label(y[hour])}`);
    return {
      type: "bar",
      x: hours.map((hour) => hour + 0.5),
      y,
      marker: { color },
      hovertext,
      hoverinfo: "text",
    };
  };
  const key = (side, text) => [" ", mark({ shape: "square", colour: COLOURS[side] }), ` ${text} `];
  if (chosen.empty) {
    const sides = ["empty", "full"].filter((side) => chosen[side]);
    const tracesOf = (kind) =>
      sides.map((s) => bars(chosen[s][kind], COLOURS[s], (m) => `${s} for ${Math.round(m)} min`));
    const yaxis = axis({ ticksuffix: " min", nticks: 4, autorangeoptions: { minallowed: 0, include: 10 } });
    setTitle("hours-title", "Outages", "minutes in each hour ");
    byId("hours-title").lastChild.append(...sides.flatMap((side) => key(side, side)));
    drawByKind("outage-hours", tracesOf, yaxis, { barmode: "stack", bargap: 0.15 });
  } else {
    const flows = chosen.flow ?? [[], []];
    const colours = (kind) => flows[kind].map((flow) => (flow < 0 ? COLOURS.empty : COLOURS.full));
    setTitle("hours-title", "Net flow", "bikes in each hour ");
    byId("hours-title").lastChild.append(...key("empty", "lost"), ...key("full", "gained"));
    const tracesOf = (kind) => [bars(flows[kind], colours(kind), (flow) => `${signed(flow, 1)} bikes`)];
    drawByKind("outage-hours", tracesOf, axis({ nticks: 5 }), { bargap: 0.15 });
  }
  listFigures(chosen);
}

function listFigures({ needs, effects, stations }) {
  const outage = (side) => (day) =>
    day[`${side}_time`] && [day[`${side}_time`], element("small", {}, day[`${side}_hours`])];
  const gain = (peak) => (day) => day[peak] !== null && [`${signed(day[peak], 1)} bikes`];
  const figures = [
    ["Empty", outage("empty")],
    ["Full", outage("full")],
    ["Peak, 06:00–10:00", gain("morning_peak_bikes")],
    ["Peak, 16:00–20:00", gain("evening_peak_bikes")],
  ].map(([label, cellOf]) => [[label], ...KINDS_KNOWN.map((kind) => needs[kind] && cellOf(needs[kind]))]);
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, ...(cell || ["–"]))));
  byId("detail-figures").replaceChildren(
    row("th", [[stations ? "The mean station" : ""], ...KINDS_KNOWN.map((kind) => [DAY_KINDS[kind]])]),
    ...figures.filter((cells) => cells.slice(1).some(Boolean)).map((cells) => row("td", cells)),
  );
  const changes = (effects ?? []).map(
    (e) => `${e.effect} ${signed(100 * e.change, 0)}\u00a0% (${count(e.days, "day")})`,
  );
  byId("detail-effects").textContent = changes.length ? `Change in activity: ${changes.join("; ")}.` : "";
}

DRAWINGS.push(["stations", startStations]);
