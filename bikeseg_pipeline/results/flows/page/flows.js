// The largest flows as arrows on a map and as a list, and the matrix of the segments.

const ARC_STEPS = 12;
const FRAMED_FLOWS = 40;

function startFlows() {
  const map = byId("flow-map") && new StationMap(byId("flow-map"));
  const selects = ["flow-kind", "flow-part"].map(byId);
  const show = () => {
    const view = DATA.flows[selects.map(({ value }) => value).join(" ")] ?? { stations: [], segments: [] };
    const when = selects.map((select) => select.selectedOptions[0].text.trim().toLowerCase()).join(", ");
    const flows = view.stations.map(([start, end, trips, minutes]) => ({ start, end, trips, minutes }));
    setTitle("flow-title", flows.length > 1 ? `The ${flows.length} largest flows` : count(flows.length, "flow"), when);
    listFlows(flows, (chosen) => map?.show(flowLayers(flows, chosen)));
    const ends = flows.slice(0, FRAMED_FLOWS).flatMap(({ start, end }) => [POINTS[start], POINTS[end]]).filter(Boolean);
    map?.fit(ends.length > FRAMED_FLOWS ? boxOf(ends, ends.slice(0, 2)) : undefined);
    if (byId("flow-matrix")) drawMatrix(view, when);
  };
  for (const select of selects) select.onchange = show;
  show();
}

/** A row that is pointed at, touched or tabbed to shows its flow on the map. */
function listFlows(flows, highlight) {
  const cells = (tag, ...contents) => contents.map((content) => element(tag, {}, ...[content].flat()));
  const rows = flows.map(({ start, end, trips, minutes }) => {
    const [from, to] = [start, end].map((place) => stationLink(DATA.stations[place]));
    const time = minutes === null ? "–" : count(Math.round(minutes));
    return element("tr", {}, ...cells("td", [from, element("br"), "→ ", to], count(trips), time));
  });
  const choose = (chosen) => {
    rows.forEach((row, index) => (row.ariaCurrent = index === chosen ? "true" : null));
    highlight(flows[chosen]);
  };
  rows.forEach((row, index) => {
    for (const event of ["pointerenter", "focusin"]) row.addEventListener(event, () => choose(index));
  });
  byId("flow-list").replaceChildren(element("tr", {}, ...cells("th", "From and to", "Trips", "Min")), ...rows);
  choose(0);
}

/** It bends to the right of its way, so that the flow back does not cover it. */
function arc({ start, end }) {
  const [from, to] = [POINTS[start], POINTS[end]];
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  return range(ARC_STEPS + 1).map((step) => {
    const along = step / ARC_STEPS;
    const aside = 0.45 * along * (1 - along);
    return { x: from.x + along * dx + aside * dy, y: from.y + along * dy - aside * dx };
  });
}

function arrows(flows, widthOf, color, opacity) {
  const lines = [...Map.groupBy(flows, widthOf)].map(([width, alike]) => {
    const along = (name) => alike.flatMap((flow) => [...arc(flow).map((point) => point[name]), null]);
    return { x: along("x"), y: along("y"), mode: "lines", line: { color, width }, opacity, hoverinfo: "skip" };
  });
  const middles = flows.map((flow) => arc(flow)[ARC_STEPS / 2]);
  const bearing = ({ start, end }) => (Math.atan2(POINTS[end].x - POINTS[start].x, POINTS[end].y - POINTS[start].y) * 180) / Math.PI;
  const heads = {
    x: middles.map(({ x }) => x),
    y: middles.map(({ y }) => y),
    mode: "markers",
    marker: { symbol: "triangle-up", angle: flows.map(bearing), size: flows.map((flow) => 5 + 1.8 * widthOf(flow)), color, opacity, line: { width: 0 } },
    hovertext: flows.map(
      ({ start, end, trips }) => `${[start, end].map((place) => plain(DATA.stations[place].name)).join("<br>→ ")}<br><b>${count(trips, "trip")}</b>`,
    ),
    hoverinfo: "text",
  };
  return [...lines, heads].map((trace) => ({ trace }));
}

function flowLayers(flows, chosen) {
  const drawn = flows.filter(({ start, end }) => POINTS[start] && POINTS[end]);
  const isRoomy = byId("flow-map").clientWidth > 500;
  const widthOf = ({ trips }) => Math.max(1, Math.round(((isRoomy ? 9 : 4) * trips) / flows[0].trips));
  const ends = new Set(drawn.flatMap(({ start, end }) => [start, end]));
  const stations = [...Map.groupBy(ends, (place) => segmentOf(DATA.stations[place]))];
  const isDrawn = drawn.includes(chosen);
  return [
    { places: LOCATED.filter((place) => !ends.has(place)), isFaint: true },
    ...arrows(drawn.filter((flow) => flow !== chosen), widthOf, COLOURS.muted, 0.5),
    ...(isDrawn ? arrows([chosen], widthOf, COLOURS.ink, 1) : []),
    ...stations.map(([{ name, colour, shape }, places]) => ({ places, name, colour, shape })),
    ...(isDrawn ? [{ trace: endNames(chosen, isRoomy ? 40 : 22) }] : []),
  ];
}

function endNames({ start, end }, letters) {
  const isNorthward = POINTS[end].y > POINTS[start].y;
  return {
    ...dots([start, end]),
    mode: "markers+text",
    marker: { size: 14, opacity: 0 },
    text: [start, end].map((place) => plain(shortened(DATA.stations[place].name, letters))),
    textposition: [isNorthward, !isNorthward].map((isLower) => (isLower ? "bottom center" : "top center")),
    textfont: { size: 12, weight: 700, color: COLOURS.ink, shadow: "0 0 3px #fff, 0 0 3px #fff, 0 0 3px #fff" },
    hoverinfo: "skip",
  };
}

function drawMatrix({ segments: cells, about_segments }, when) {
  setTitle("matrix-title", "Trips from segment to segment", when);
  byId("matrix-about").textContent = about_segments ?? "";
  const hasOthers = (side) => cells.some((cell) => cell[side] === null);
  const [starts, ends] = [0, 1].map((side) => [...SEGMENTS.keys(), ...(hasOthers(side) ? [null] : [])]);
  const names = [...SEGMENTS.values(), NO_SEGMENT].map(({ name }) => name);
  const grid = starts.map((from) => ends.map((to) => cells.find((cell) => cell[0] === from && cell[1] === to)));
  const each = (write) => grid.map((cellsOfRow, row) => cellsOfRow.map((cell, column) => (cell ? write(cell, row, column) : null)));

  const chart = byId("flow-matrix");
  const cellWidth = (chart.clientWidth - 110) / ends.length;
  const wrapped = (name) => name.match(/[^ ].{0,12}(?= |$)|[^ ]+/g).map(plain).join("<br>");
  // Where the columns are too narrow for names, they have the rows' numbers.
  const isNarrow = cellWidth < 84;
  const ticks = (ticktext) => ({ tickvals: range(names.length), ticktext, tickangle: 0, showgrid: false, zeroline: false });
  const compact = { notation: "compact", maximumSignificantDigits: 2 };
  const heatmap = {
    type: "heatmap",
    z: each(([, , trips]) => trips),
    text: each(([, , trips]) => (isNarrow && trips > 999 ? trips.toLocaleString("en", compact) : count(trips))).map((row) => row.map((text) => text ?? "")),
    texttemplate: cellWidth > 17 ? "%{text}" : "",
    textfont: { size: cellWidth > 40 ? 12 : 8 },
    hovertext: each(
      ([, , trips, minutes], row, column) =>
        `${plain(names[row])}<br>→ ${plain(names[column])}<br><b>${count(trips, "trip")}</b>${minutes === null ? "" : `, median ${Math.round(minutes)} min`}`,
    ),
    hoverinfo: "text",
    hoverongaps: false,
    zmin: 0,
    colorscale: DATA.flow_scale.map((colour, step, all) => [step / (all.length - 1), colour]),
    showscale: false,
    xgap: 2,
    ygap: 2,
  };
  chart.style.height = `${70 + 44 * starts.length}px`;
  draw(chart, [heatmap], {
    xaxis: axis({ range: [-0.5, ends.length - 0.5], ...ticks(names.map((name, at) => (isNarrow ? (at < SEGMENTS.size ? at + 1 : "–") : wrapped(name)))), side: "top", title: "To" }),
    yaxis: axis({ ...ticks(names.map((name, at) => wrapped(isNarrow && at < SEGMENTS.size ? `${at + 1}.\u00a0${name}` : name))), range: [starts.length - 0.5, -0.5] }),
  });
}

DRAWINGS.push(["flows", startFlows]);
