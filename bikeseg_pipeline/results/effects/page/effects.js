// The network day by day, and the effects of weather and holidays.

const DAY_MS = 86400000;

/** The spans that the reader can choose from. The whole history comes first if its bars have room. */
function dailySpans() {
  const { day } = DATA.daily;
  const spans = [["Analysed days", (each) => each >= DATA.days[0] && each <= DATA.days.at(-1)]];
  const years = [...new Set(day.map((each) => each.slice(0, 4)))];
  const length = (new Date(day.at(-1)) - new Date(day[0])) / DAY_MS;
  if (length > 366) spans.push(...years.reverse().map((year) => [year, (each) => each.startsWith(year)]));
  spans[byId("daily-chart").clientWidth < 8 * length ? "push" : "unshift"]([`All ${count(day.length, "day")}`, () => true]);
  const found = spans.map(([name, isIn]) => ({ name, places: range(day.length).filter((at) => isIn(day[at])) }));
  const isNew = ({ places }, index) => found.findIndex((other) => String(other.places) === String(places)) === index;
  return found.filter(isNew).filter(({ places }) => places.length);
}

function startDaily() {
  const [select, spans] = [byId("daily-span"), dailySpans()];
  select.append(...spans.map(({ name }) => element("option", {}, name)));
  select.hidden = spans.length < 2;
  select.onchange = () => drawDaily(spans[select.selectedIndex].places);
  select.onchange();
}

function describeDay(at) {
  const day = Object.fromEntries(Object.entries(DATA.daily).map(([name, values]) => [name, values[at]]));
  const amount = (value, write) => (DATA.daily.measure === "trips" ? write(value, "trip") : `${write(value)} %`);
  const weather = [day.is_rainy && `${day.rain_mm} mm of rain`, day.temperature_c !== null && `${day.temperature_c} °C`];
  const lines = [
    [day.holiday, day.kind, day.is_unusual && "unusual"].filter(Boolean).join(" · "),
    weather.filter(Boolean).join(", "),
    amount(day.activity, count),
    day.change !== null && `${signed(100 * day.change, 0)} % against about ${amount(day.expected, about)}`,
  ];
  const date = dayText(day.day, { weekday: "short", day: "numeric", month: "long", year: "numeric" });
  return [`<b>${date}</b>`, ...lines.filter(Boolean).map(plain)].join("<br>");
}

function drawDaily(places) {
  const { daily } = DATA;
  const time = (at) => new Date(daily.day[at]).getTime();
  const stamp = (ms) => new Date(ms).toISOString().slice(0, 16);
  const points = (some, y) => ({ x: some.map((at) => daily.day[at]), y: some.map(y), hovertext: some.map(describeDay), hoverinfo: "text" });
  const highest = Math.max(1, ...places.flatMap((at) => [daily.activity[at], daily.expected[at]]));
  const isDense = byId("daily-chart").clientWidth / places.length < 5;

  const isKnown = (at) => DATA.day_types.some(({ name }) => name === daily.kind[at]);
  const kinds = [
    ...DATA.day_types.map(({ name, colour }) => [name, colour, (at) => daily.kind[at] === name]),
    [DATA.day_types.length ? "not analysed" : "each day", COLOURS.none, (at) => !isKnown(at)],
  ];
  const bars = kinds.map(([name, color, isOfKind]) => ({
    ...points(places.filter(isOfKind), (at) => daily.activity[at]),
    type: "bar",
    name,
    width: (isDense ? 1 : 0.8) * DAY_MS,
    marker: { color },
  }));

  // An expectation holds for its whole day, and for no day that is missing.
  const steps = places.flatMap((at, index) => [
    ...(index && time(at) - time(places[index - 1]) > DAY_MS ? [[time(at) - DAY_MS, null]] : []),
    ...[-0.5, 0.5].map((side) => [time(at) + side * DAY_MS, at]),
  ]);
  const [x, along] = [steps.map(([ms]) => stamp(ms)), (values) => steps.map(([, at]) => values[at] ?? null)];
  const line = { color: COLOURS.ink, width: isDense ? 0.7 : 1.3 };
  const expected = { x, y: along(daily.expected), name: "expected", mode: "lines", line, hoverinfo: "skip" };
  const likely = { ...band(x, along(daily.low), along(daily.high), COLOURS.none, "95 % range"), zorder: -1 };

  const marks = [
    ["holiday", "diamond", COLOURS.ink, (at) => daily.holiday[at], -0.04],
    ["unusual", "triangle-up", COLOURS.chosen, (at) => daily.is_unusual[at], -0.085],
    ["rain", "circle", COLOURS.rain, (at) => daily.is_rainy[at], -0.13],
  ].map(([name, symbol, color, applies, height]) => ({
    ...points(places.filter(applies), () => height * highest),
    name,
    mode: "markers",
    marker: { symbol, color, size: isDense ? 5 : 8 },
  }));

  const [shownBars, shownMarks] = [bars, marks].map((traces) => traces.filter((trace) => trace.x.length));
  const bottom = Math.min(0, ...shownMarks.map(({ y }) => y[0] - 0.04 * highest));
  const isLong = time(places.at(-1)) - time(places[0]) > 200 * DAY_MS;
  const ends = [time(places[0]) - 0.7 * DAY_MS, time(places.at(-1)) + 0.7 * DAY_MS].map(stamp);
  const traces = [likely, ...shownBars, expected, ...shownMarks];
  draw("daily-chart", traces.map((trace) => ({ ...trace, name: plain(trace.name) })), {
    barmode: "overlay",
    xaxis: axis({
      type: "date",
      range: ends,
      tickformat: isLong ? "%b %Y" : "%-d %b",
      tickangle: 0,
      nticks: Math.min(places.length, Math.round(byId("daily-chart").clientWidth / 55)),
      showgrid: false,
    }),
    yaxis: axis({ range: [bottom, 1.2 * highest], tickformat: ",d", ticksuffix: daily.measure === "trips" ? "" : " %" }),
  });
  const entry = (symbol, name) => element("span", {}, symbol, name);
  byId("daily-key").replaceChildren(
    ...shownBars.map(({ name, marker }) => entry(mark({ shape: "square", colour: marker.color }), name)),
    entry(element("i", { class: "line" }), expected.name),
    entry(mark({ shape: "band", colour: COLOURS.none }), likely.name),
    ...shownMarks.map(({ name, marker }) => entry(mark({ shape: marker.symbol, colour: marker.color }), name)),
  );
}

/** A row for each effect, with its name above its interval, so that a phone has room for both. */
function drawEffects() {
  const { effects } = DATA;
  const ends = effects.flatMap(({ change, change_low, change_high }) => [change, change_low ?? 0, Math.min(change_high ?? 0, 1)]);
  const limits = [100 * Math.min(0, ...ends) - 5, 100 * Math.max(0, ...ends) + 5];
  const letters = Math.floor(byId("effects-chart").clientWidth / 6.3) - 8;
  const traces = effects.flatMap((effect, row) => {
    const color = effect.is_clear ? COLOURS.ink : COLOURS.none;
    const hovertext = plain(`${effect.figure} (${effect.interval}), from ${count(effect.days_with, "day")}`);
    const x = [effect.change_low, effect.change_high].map((end) => end && 100 * end);
    return [
      { x, y: [row, row], mode: "lines", line: { color, width: 2 }, hoverinfo: "skip" },
      { x: [100 * effect.change], y: [row], mode: "markers", marker: { color, size: 9 }, hovertext, hoverinfo: "text" },
    ];
  });
  const annotations = effects.flatMap(({ effect, figure }, row) => {
    const above = { xref: "paper", y: row, yshift: 16, showarrow: false, bgcolor: "#fff", font: { size: 12, color: COLOURS.ink } };
    return [
      { ...above, x: 0, xanchor: "left", text: plain(shortened(capital(effect), letters)) },
      { ...above, x: 1, xanchor: "right", text: plain(figure) },
    ];
  });
  draw("effects-chart", traces, {
    annotations,
    xaxis: axis({ range: limits, ticksuffix: " %", nticks: 6, tickangle: 0, zerolinecolor: COLOURS.muted }),
    yaxis: { visible: false, fixedrange: true, range: [effects.length - 0.7, -0.7] },
  });
}

function tellFindings({ station, segment }) {
  const findings = !station && DATA.segment_findings[segment.segment_id];
  byId("segment-findings").hidden = !findings;
  byId("detail-effects").textContent = findings || "";
}

DRAWINGS.push(["daily", startDaily], ["effects", drawEffects]);
PANEL_PARTS.push(tellFindings);
