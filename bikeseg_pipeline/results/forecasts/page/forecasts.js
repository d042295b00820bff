// The crew's map of the next 24 hours, a station's own forecast, and the forecasts' scores.

const LIKELY_LISTED = 7;

/** Slots are numbered, as the clock may repeat or skip an hour. */
function slotAxis(chart, options = {}) {
  const { slots } = DATA.forecast;
  const every = chart.clientWidth > 700 ? 3 : 6;
  const tickvals = range(slots.length).filter(
    (slot) => slots[slot].endsWith(":00") && slots[slot].slice(-5, -3) % every === 0,
  );
  const ticktext = tickvals.map((slot) =>
    slots[slot].endsWith("00:00") ? slots[slot].slice(0, 3) : slots[slot].slice(-5),
  );
  return axis({
    range: [0, slots.length - 1],
    tickvals,
    ticktext,
    tickangle: 0,
    zeroline: false,
    automargin: false,
    ...options,
  });
}

const slotCurve = (y, color, name, label, more = {}) => ({
  y,
  name,
  mode: "lines",
  line: { color, width: 2 },
  hovertext: y.map((value, slot) => `${DATA.forecast.slots[slot]}: ${label(value)}`),
  hoverinfo: "text",
  ...more,
});

const shaded = (colour) => ({ fill: "tozeroy", fillcolor: translucent(colour, 0.14) });

/** How much a station lacks bikes or docks in a slot: a chance in per cent, or without readings the net bikes an hour. */
function shortage(station, side, slot) {
  if (DATA.forecast.has_bikes) return station[`p_${side}`]?.[slot] || 0;
  const gain = station.arrivals?.[slot] - station.departures?.[slot] || 0;
  return Math.max(side === "full" ? gain : -gain, 0);
}

/** The network's outlook in each slot, as curves. */
function outlookCurves() {
  const { slots, has_bikes: hasBikes } = DATA.forecast;
  const total = (valueOf) =>
    slots.map((_, slot) => DATA.stations.reduce((sum, station) => sum + valueOf(station, slot), 0));
  if (!hasBikes) {
    const trips = total((station, slot) => station.departures?.[slot] || 0);
    return [slotCurve(trips, COLOURS.ink, "trips", (value) => about(value, "trip"), shaded(COLOURS.ink))];
  }
  return ["empty", "full"].map((side) => {
    const expected = total((station, slot) => shortage(station, side, slot) / 100);
    return slotCurve(
      expected,
      COLOURS[side],
      side,
      (value) => `${about(value, "station")} ${side}`,
      shaded(COLOURS[side]),
    );
  });
}

function startForecast() {
  const { slots, has_bikes: hasBikes } = DATA.forecast;
  const [slider, outlook, sides] = [byId("forecast-slot"), byId("outlook"), ["empty", "full"]];
  const map = byId("forecast-map") && new StationMap(byId("forecast-map"));
  const places = range(DATA.stations.length);
  const at = (place, side, slot) => shortage(DATA.stations[place], side, slot);
  const worst = places.map((place) =>
    Math.max(...sides.flatMap((side) => slots.map((_, slot) => at(place, side, slot)))),
  );
  const most = hasBikes ? 100 : Math.max(...worst, 1);
  const written = (value) => (hasBikes ? chance(value) : about(value, "bike"));
  const curves = outlookCurves();

  function show() {
    const slot = slider.valueAsNumber;
    byId("forecast-time").textContent = slider.ariaValueText = slots[slot];
    const layers = sides.map((side, other) => {
      const value = (place) => at(place, side, slot);
      const ranked = places.filter((place) => value(place) >= most / 10).sort((a, b) => value(b) - value(a));
      const rows = ranked
        .slice(0, LIKELY_LISTED)
        .map((place) =>
          element(
            "tr",
            {},
            element("th", { scope: "row" }, stationLink(DATA.stations[place])),
            element("td", {}, written(value(place))),
          ),
        );
      const none = element(
        "tr",
        {},
        element("td", { class: "note", colspan: 2 }, `None reaches ${written(most / 10)}.`),
      );
      byId(`likely-${side}`).replaceChildren(...(rows.length ? rows : [none]));
      const widest = Math.max(11, Math.min(22, 300 / Math.sqrt(LOCATED.length)));
      return {
        places: ranked.filter((place) => value(place) >= at(place, sides[1 - other], slot)).reverse(),
        name: hasBikes ? `chance of ${side}` : `${other ? "gaining" : "losing"} bikes`,
        colour: (place) => translucent(COLOURS[side], 0.35 + (0.6 * value(place)) / most),
        size: (place) => widest * Math.sqrt(value(place) / most),
        remark: (place) =>
          hasBikes
            ? `${written(value(place))} chance of ${side}`
            : `${other ? "gains" : "loses"} ${written(value(place))} an hour`,
      };
    });
    const marked = new Set(layers.flatMap((layer) => layer.places));
    map?.show([{ places: LOCATED.filter((place) => !marked.has(place)), isFaint: true }, ...layers]);
    draw(outlook, curves, {
      margin: { l: 36, r: 8, t: 6, b: 20 },
      xaxis: slotAxis(outlook),
      yaxis: axis({ nticks: 3, rangemode: "tozero", automargin: false }),
      hovermode: "x",
      shapes: [
        {
          type: "line",
          x0: slot,
          x1: slot,
          yref: "paper",
          y0: 0,
          y1: 1,
          line: { color: COLOURS.ink, width: 1.5 },
        },
      ],
    });
  }

  // It opens at the worst moment.
  const sums = slots.map((_, slot) => curves.reduce((sum, { y }) => sum + y[slot], 0));
  slider.value = sums.indexOf(Math.max(...sums));
  slider.oninput = show;
  show();
  map?.closeIn(places.filter((place) => worst[place] >= most / 4));
  outlook.on("plotly_click", ({ points: [{ x }] }) => {
    slider.value = x;
    show();
  });
}

/** No forecast is certain, whatever it rounds to. */
const chance = (perCent) => (perCent > 99 ? `over ${percent(0.99)}` : percent(perCent / 100));

function drawStationForecast({ station }) {
  if (!DATA.forecast) return;
  byId("station-forecast").hidden = !(station?.bikes ?? station?.departures);
  if (byId("station-forecast").hidden) return;
  const chart = byId("forecast-curve");
  const layout = { margin: { l: 46, r: 14, t: 10, b: 22 }, hovermode: "x" };
  if (!station.bikes) {
    const curves = Object.entries({ departures: "empty", arrivals: "full" })
      .filter(([name]) => station[name])
      .map(([name, side]) =>
        slotCurve(station[name], COLOURS[side], name, (trips) => `${about(trips)} ${name} an hour`),
      );
    return draw(chart, curves, {
      ...layout,
      xaxis: slotAxis(chart),
      yaxis: axis({ nticks: 5, rangemode: "tozero" }),
    });
  }
  const chances = ["empty", "full"]
    .filter((side) => station[`p_${side}`])
    .map((side) =>
      slotCurve(
        station[`p_${side}`],
        COLOURS[side],
        `chance of ${side}`,
        (value) => `${chance(value)} ${side}`,
        {
          ...shaded(COLOURS[side]),
          yaxis: "y2",
        },
      ),
    );
  const traces = [
    band(range(station.bikes.length), station.bikes_low, station.bikes_high, COLOURS.ink, "8 times in 10"),
    slotCurve(station.bikes, COLOURS.ink, "expected bikes", (bikes) => about(bikes, "bike")),
    ...chances,
  ];
  const autorangeoptions = { minallowed: 0, include: station.capacity ?? 5 };
  draw(chart, traces, {
    ...layout,
    xaxis: slotAxis(chart, { anchor: "y2" }),
    yaxis: axis({ domain: [0.36, 1], nticks: 5, rangemode: "tozero", autorangeoptions }),
    yaxis2: axis({ domain: [0, 0.24], range: [0, 104], tickvals: [0, 100], ticksuffix: " %" }),
  });
}

function drawScores() {
  const LINES = {
    forecast: { color: COLOURS.ink, width: 2.5 },
    "nothing changes": { color: COLOURS.muted, width: 1.5, dash: "dash" },
    "a typical day": { color: COLOURS.muted, width: 1.5 },
  };
  for (const chart of byId("backtests").querySelectorAll(".chart")) {
    const { trial, measure } = chart.dataset;
    const rows = DATA.forecast_scores[trial].rows.filter((row) => row[measure] !== null);
    const traces = Object.entries(LINES).map(([name, line]) => {
      const own = rows.filter((row) => row.method === name);
      const hovertemplate = `${name}, %{x}: %{y:.3~r}<extra></extra>`;
      return {
        x: own.map((row) => row.horizon),
        y: own.map((row) => row[measure]),
        name,
        mode: "lines+markers",
        line,
        hovertemplate,
      };
    });
    draw(chart, traces, {
      xaxis: axis({ title: "How far ahead", type: "category", showgrid: false, tickangle: 0 }),
      yaxis: axis({ nticks: 5, rangemode: "tozero" }),
    });
  }
}

DRAWINGS.push(["forecast", startForecast], ["backtests", drawScores]);
PANEL_PARTS.push(drawStationForecast);
