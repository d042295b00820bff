// The panel about one station or segment: what it is, its typical days, its outages, and a segment's stations.

const SLOT_HOURS = range(72).map((slot) => (slot + 0.5) / 3);
const SLOT_TIMES = range(72).map((slot) => clock(slot / 3));

const tableRow = (tag, cells) =>
  element("tr", {}, ...cells.map((cell) => element(tag, {}, ...(cell || ["–"]))));

function describeStation(station, segment) {
  const told = [
    `Id ${station.station_id}${station.capacity ? `, ${count(station.capacity, "dock")}` : ""}. `,
  ];
  if (!segment)
    told.push(`It has no segment${station.left_out_reason ? `: ${station.left_out_reason}` : ""}. `);
  else if (station.confidence === null) told.push("In ", segmentLink(segment), ". ");
  else
    told.push(
      "In ",
      segmentLink(segment),
      `, with a ${percent(station.confidence)} chance that other weeks agree. `,
    );
  if (station.role)
    told.push(
      `Its own role: ${station.role}${station.stock_level ? `, with ${station.stock_level} stock` : ""}.`,
    );
  return told;
}

function describeSegment(segment) {
  const typical = DATA.stations[PLACES.get(segment.typical_station_id)];
  const chances = membersOf(segment).map((place) => DATA.stations[place].confidence);
  const sure = `The chance that other weeks place a station here too is ${percent(segment.confidence)} on average, and ${percent(Math.min(...chances))} at the lowest.`;
  return [
    count(segment.stations, "station"),
    ", such as ",
    stationLink(typical),
    ". ",
    segment.confidence === null ? "" : sure,
  ];
}

const membersOf = (segment) =>
  range(DATA.stations.length).filter((place) => segmentOf(DATA.stations[place]) === segment);

function describe({ station, segment }) {
  byId("detail-about").replaceChildren(
    ...(station ? describeStation(station, segment) : describeSegment(segment)),
  );
  const habits = station ? [] : segment.habits.replace(/\.$/, "").split("; ");
  byId("detail-habits").replaceChildren(...habits.map((habit) => element("p", {}, `${capital(habit)}.`)));
  const {
    lost_trips: lost,
    lost_trips_low: low,
    lost_trips_high: high,
    empty_time,
    full_time,
  } = station ?? {};
  const tiles = [
    [
      "Trips lost",
      Number.isFinite(lost) && about(lost),
      lost >= 0.05 ? `a day (${about(low)} to ${about(high)})` : "a day",
    ],
    ["Empty", empty_time, "a day"],
    ["Full", full_time, "a day"],
  ].filter(([, value]) => value);
  byId("detail-tiles").replaceChildren(
    ...tiles.map(([name, value, unit]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, element("b", {}, value), " ", unit)),
    ),
  );
}

function drawTypicalDays({ station, segment }) {
  byId("typical").hidden = !segment;
  if (!segment) return;
  const curve = ({ profile, name }, kind, color) => ({
    x: SLOT_HOURS,
    y: profile[kind],
    text: SLOT_TIMES,
    name: plain(name),
    mode: "lines",
    line: { color, width: 2 },
    hovertemplate: `${plain(name)}<br>%{text}: %{y:.${DATA.signal === "fill" ? 0 : 1}f} %<extra></extra>`,
  });
  const tracesOf = (kind) => [
    band(SLOT_HOURS, segment.low[kind], segment.high[kind], segment.colour, "8 in 10 of its stations"),
    curve(segment, kind, segment.colour),
    ...(station ? [curve(station, kind, COLOURS.ink)] : []),
  ];
  byId("typical").style.setProperty("--colour", segment.colour);
  byId("station-key").hidden = !station;
  setTitle("typical-title", "Typical days", UNITS[DATA.signal]);
  drawByKind("typical-days", tracesOf, signalAxis(DATA.signal));
}

function drawNeeds({ station, segment }) {
  const chosen = station ?? segment;
  byId("needs").hidden = !chosen.needs.some(Boolean);
  if (byId("needs").hidden) return;
  const key = (role, text) => element("span", {}, mark({ shape: "square", colour: COLOURS[role] }), text);
  if (chosen.empty) {
    const sides = ["empty", "full"].filter((side) => chosen[side]);
    const unknown = (kind) => chosen.empty[kind].map((minutes) => (Number.isNaN(minutes) ? 1 : NaN));
    const tracesOf = (kind) => [
      ...sides.map((side) =>
        hourBars(chosen[side][kind], COLOURS[side], side, (m) => `${side} for ${m} min`),
      ),
      { ...hourBars(unknown(kind), COLOURS.rule, undefined, () => "no readings"), yaxis: "y2" },
    ];
    const yaxis = axis({ ticksuffix: " min", nticks: 4, autorangeoptions: { minallowed: 0, include: 10 } });
    const hasGaps = KINDS_KNOWN.some((kind) => unknown(kind).includes(1));
    setTitle("hours-title", "Outages", "minutes in each hour");
    byId("hours-key").replaceChildren(
      ...sides.map((side) => key(side, side)),
      hasGaps ? key("rule", "no readings") : "",
    );
    const yaxis2 = { overlaying: "y", range: [0, 1], visible: false, fixedrange: true };
    drawByKind("outage-hours", tracesOf, yaxis, { barmode: "stack", bargap: 0.15, yaxis2 });
  } else {
    const flows = chosen.flow ?? [[], []];
    const colours = (kind) => flows[kind].map((flow) => (flow < 0 ? COLOURS.empty : COLOURS.full));
    setTitle("hours-title", "Net flow", "bikes in each hour");
    byId("hours-key").replaceChildren(key("empty", "loses bikes"), key("full", "gains bikes"));
    const tracesOf = (kind) => [
      hourBars(flows[kind], colours(kind), undefined, (flow) => `${signed(flow, 1)} bikes`),
    ];
    drawByKind("outage-hours", tracesOf, axis({ nticks: 5 }), { bargap: 0.15 });
  }
  listFigures(chosen);
}

function listFigures({ needs, stations }) {
  const outage = (side) => (day) => day[`${side}_time`] && [day[`${side}_time`]];
  const gain = (peak) => (day) =>
    day[peak] !== null && [`${signed(day[peak], Math.abs(day[peak]) < 10 ? 1 : 0)} bikes`];
  const figures = [
    ["Empty, in a day", outage("empty")],
    ["Full, in a day", outage("full")],
    ["Change, 06:00–10:00", gain("morning_peak_bikes")],
    ["Change, 16:00–20:00", gain("evening_peak_bikes")],
  ].map(([label, cellOf]) => [[label], ...KINDS_KNOWN.map((kind) => needs[kind] && cellOf(needs[kind]))]);
  byId("detail-figures").replaceChildren(
    tableRow("th", [[stations ? "The mean station" : ""], ...KINDS_KNOWN.map((kind) => [DAY_KINDS[kind]])]),
    ...figures.filter((cells) => cells.slice(1).some(Boolean)).map((cells) => tableRow("td", cells)),
  );
}

let membersMap;

function listMembers({ station, segment }) {
  byId("members").hidden = Boolean(station);
  if (station) return;
  const places = membersOf(segment);
  const members = places.map((place) => DATA.stations[place]).sort((a, b) => b.confidence - a.confidence);
  const hasConfidence = segment.confidence !== null;
  setTitle("members-title", "Its stations", hasConfidence ? "the surest first" : "by name");
  byId("members-list").replaceChildren(
    ...(hasConfidence ? [tableRow("th", [["Station"], ["Chance"]])] : []),
    ...members.map((member) =>
      tableRow("td", [[stationLink(member)], [hasConfidence ? percent(member.confidence) : ""]]),
    ),
  );
  if (!byId("members-map")) return;
  membersMap ??= new StationMap(byId("members-map"));
  membersMap.show(segmentLayers(segment));
}

PANEL_PARTS.push(describe, drawTypicalDays, drawNeeds, listMembers);
