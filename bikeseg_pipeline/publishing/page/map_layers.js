// What a map draws: stations, numbered pins, a scale, and what stands in for streets.

const WALK_METRES = 350;
// Plotly draws some shapes with less ink than others.
const SHAPE_SIZES = { square: 0.9, diamond: 0.9, "triangle-up": 1.25, "triangle-down": 1.25 };

function dots(places) {
  const [x, y] = ["x", "y"].map((name) => places.map((place) => POINTS[place][name]));
  return { mode: "markers", x, y, customdata: places };
}

function stationTrace({ places, colour, shape = "circle", size, name, remark, isFaint }, usualSize) {
  const located = places.filter((place) => POINTS[place]);
  const each = (value) => (typeof value === "function" ? located.map((place) => value(place)) : value);
  const marker = isFaint
    ? { size: 0.6 * usualSize, color: COLOURS.faint }
    : {
        symbol: shape,
        size: each(size) ?? usualSize * (SHAPE_SIZES[shape] ?? 1),
        color: each(colour),
        opacity: 1,
        line: { color: "#fff", width: 0.8 },
      };
  const said = remark ?? ((place) => segmentOf(DATA.stations[place]).name);
  return {
    ...dots(located),
    name: name ? plain(name) : undefined,
    marker,
    hovertext: located.map((place) => `<b>${plain(DATA.stations[place].name)}</b><br>${plain(said(place))}`),
    hoverinfo: "text",
  };
}

/** Each pin stands a little off its station, at the first spot that covers neither another pin nor its station. */
function placePins(places, perPixel) {
  const pins = places
    .map((place, index) => ({ place, number: index + 1 }))
    .filter(({ place }) => POINTS[place]);
  const taken = pins.map(({ place }) => POINTS[place]);
  return pins.map((pin) => {
    const { x, y } = POINTS[pin.place];
    const spots = range(24).map((step) => {
      const [angle, reach] = [((step + 0.5) * Math.PI) / 4, (24 + 14 * Math.floor(step / 8)) * perPixel];
      return { x: x + reach * Math.cos(angle), y: y + reach * Math.sin(angle) };
    });
    const isFree = (spot) =>
      taken.every((other) => Math.hypot(other.x - spot.x, other.y - spot.y) > 20 * perPixel);
    const spot = spots.find(isFree) ?? spots[0];
    taken.push(spot);
    return { ...pin, ...spot };
  });
}

function pinTraces(pins) {
  const stems = (name) => pins.flatMap((pin) => [POINTS[pin.place][name], pin[name], null]);
  const heads = {
    x: pins.map(({ x }) => x),
    y: pins.map(({ y }) => y),
    customdata: pins.map(({ place }) => place),
    mode: "markers+text",
    marker: { size: 18, color: COLOURS.ink, line: { color: "#fff", width: 1 } },
    text: pins.map(({ number }) => number),
    textfont: { color: "#fff", size: 11, weight: 700 },
    hovertext: pins.map(({ place }) => plain(DATA.stations[place].name)),
    hoverinfo: "text",
  };
  return [
    {
      x: stems("x"),
      y: stems("y"),
      mode: "lines",
      line: { color: COLOURS.ink, width: 1 },
      hoverinfo: "skip",
    },
    heads,
  ];
}

/** Without streets, the ground within a walk of a station gives the network its outline. */
function walkingArea(metresPerPixel) {
  const size = Math.max((2 * WALK_METRES) / metresPerPixel, 14);
  return { ...dots(LOCATED), marker: { size, color: COLOURS.paper }, hoverinfo: "skip" };
}

/** Without streets, a reader finds their way by names. A name is written only where it covers no station. */
function stationNames(x, y, perPixel, pins) {
  const CELL = 10;
  const LETTER = 5.8;
  const cellOf = (point) =>
    [point.x - x[0], point.y - y[0]].map((along) => Math.round(along / perPixel / CELL));
  const [columns, rows] = cellOf({ x: x[1], y: y[1] });
  const taken = new Set(
    [...LOCATED.map((place) => POINTS[place]), ...pins].map((point) => String(cellOf(point))),
  );
  const named = [];
  for (const place of LOCATED) {
    const [column, row] = cellOf(POINTS[place]);
    const isCrowded = named.some(
      (other) => Math.abs(other.column - column) < 13 && Math.abs(other.row - row) < 6,
    );
    if (row < 4 || row > rows - 2 || isCrowded) continue;
    const text = DATA.stations[place].name.replace(/^\(.*?\)\s*(?=.)|\s*(\/|\s\().*/g, "");
    const length = Math.ceil((text.length * LETTER) / CELL) + 2;
    const cellsOn = (side) =>
      range(length).flatMap((step) => [-1, 0, 1].map((up) => [column + side * (step + 1), row + up]));
    const isFree = (cell) => cell[0] > 0 && cell[0] < columns && !taken.has(String(cell));
    const side = text.length <= 26 && [1, -1].find((way) => cellsOn(way).every(isFree));
    if (!side) continue;
    for (const cell of cellsOn(side)) taken.add(String(cell));
    named.push({ place, column, row, text, side });
  }
  return {
    ...dots(named.map(({ place }) => place)),
    mode: "markers+text",
    marker: { size: 16, opacity: 0 },
    text: named.map(({ text }) => plain(text)),
    textposition: named.map(({ side }) => (side > 0 ? "middle right" : "middle left")),
    textfont: { size: 10, color: COLOURS.muted },
    hoverinfo: "skip",
  };
}

function scaleBar(metresPerPixel, width, height) {
  const most = 90 * metresPerPixel;
  const metres = [5, 2, 1]
    .map((lead) => lead * 10 ** Math.floor(Math.log10(most)))
    .find((round) => round <= most);
  const [left, right, y] = [10 / width, (10 + metres / metresPerPixel) / width, 10 / height];
  const onPaper = { xref: "paper", yref: "paper" };
  const text = metres >= 1000 ? `${metres / 1000} km` : `${metres} m`;
  return {
    shapes: [
      {
        ...onPaper,
        type: "line",
        x0: left,
        x1: right,
        y0: y,
        y1: y,
        line: { color: COLOURS.muted, width: 1.5 },
      },
    ],
    annotations: [
      {
        ...onPaper,
        x: right,
        y,
        xanchor: "left",
        yanchor: "middle",
        text,
        showarrow: false,
        font: { size: 10 },
      },
    ],
  };
}
