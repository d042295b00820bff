// The look of a chart.

function axis(options = {}) {
  const { title, ...rest } = options;
  return {
    fixedrange: true,
    automargin: true,
    ticks: "",
    gridcolor: COLOURS.rule,
    zerolinecolor: COLOURS.faint,
    ticklabelstandoff: 4,
    ...(title && { title: { text: title, standoff: 8, font: { size: 11 } } }),
    ...rest,
  };
}

function hourAxis({ tickvals = [0, 6, 12, 18], ...options } = {}) {
  return axis({
    range: [0, 24],
    tickvals,
    ticktext: tickvals.map(clock),
    tickangle: 0,
    zeroline: false,
    ...options,
  });
}

const signalAxis = (signal, options = {}) =>
  axis({
    ticksuffix: " %",
    nticks: 6,
    ...(signal === "fill" && { range: [-2, 102], dtick: 25 }),
    ...options,
  });

// Plotly's own resizing would give a chart in a hidden view a default size.
const RESIZER = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const drawn = target.querySelector(".main-svg");
    const isStale =
      drawn && target.clientWidth && Math.abs(drawn.getAttribute("width") - target.clientWidth) > 1;
    if (isStale && !target.layout.width) Plotly.Plots.resize(target);
  }
});

/** Draws into an element, or its id. The chart can be saved, with a legend of the traces that have a `name`. */
function draw(target, traces, layout) {
  const chart = typeof target === "string" ? byId(target) : target;
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11, color: COLOURS.muted };
  const look = {
    font,
    margin: { l: 4, r: 4, t: 8, b: 4 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    dragmode: false,
    hovermode: "closest",
    hoverlabel: {
      bgcolor: "#fff",
      bordercolor: COLOURS.faint,
      font: { ...font, size: 12, color: COLOURS.ink },
    },
  };
  const config = { displayModeBar: false, showTips: false, doubleClick: false };
  const isNew = !chart.data;
  const drawing = Plotly.react(chart, traces, { ...look, ...layout }, config);
  if (isNew) {
    chart.on("plotly_afterplot", () => makeScalable(chart));
    makeScalable(chart);
    RESIZER.observe(chart);
    if (!chart.closest(".map")) offerSaving(chart, () => saveChart(chart));
  }
  return drawing;
}

/** A page is printed at another width without a redraw, so the drawing itself must stretch. */
function makeScalable(chart) {
  for (const svg of chart.querySelectorAll(".main-svg"))
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
}

const KINDS_KNOWN = [true, false].flatMap((isWorking, kind) =>
  DATA.is_working_day.includes(isWorking) ? [kind] : [],
);

/** The hours of a working day and of a day off side by side, each with the traces of `tracesOf(kind)`. */
function drawByKind(id, tracesOf, yaxis, layout = {}) {
  const width = 1 / KINDS_KNOWN.length;
  const gap = KINDS_KNOWN.length > 1 ? 0.025 : 0;
  const hasRoom = byId(id).clientWidth * width > 190;
  const axes = KINDS_KNOWN.map((_, panel) => [
    `xaxis${panel ? 2 : ""}`,
    hourAxis({
      tickvals: hasRoom ? [6, 12, 18] : [6, 18],
      domain: panel ? [width + gap, 1] : [0, width - gap],
    }),
  ]);
  const traces = KINDS_KNOWN.flatMap((kind, panel) =>
    tracesOf(kind).map((trace) => ({ ...trace, xaxis: panel ? "x2" : "x" })),
  );
  const annotations = KINDS_KNOWN.map((kind, panel) => {
    const place = { xref: `${panel ? "x2" : "x"} domain`, x: 0, yref: "paper", y: 1, yanchor: "bottom" };
    return { ...place, text: DAY_KINDS[kind], showarrow: false };
  });
  const margin = { l: 46, r: 0, t: 22, b: 22 };
  draw(id, traces, { ...Object.fromEntries(axes), yaxis, annotations, margin, ...layout });
}

/** A bar for each hour of the day. `label` words a value. */
function hourBars(values, color, name, label) {
  const x = range(24).map((hour) => hour + 0.5);
  const hovertext = values.map((value, hour) => `${clock(hour)}–${clock(hour + 1)}: ${label(value)}`);
  return { type: "bar", x, y: values, name, marker: { color }, hovertext, hoverinfo: "text" };
}

/** The band between two curves: one outline for each stretch in which they are known. */
function band(x, low, high, colour, name) {
  const stretches = [[]];
  low.forEach((value, step) => (Number.isFinite(value) ? stretches.at(-1).push(step) : stretches.push([])));
  const outline = (out, back) =>
    stretches.flatMap((steps) => [
      ...steps.map((at) => out[at]),
      ...steps.map((at) => back[at]).reverse(),
      null,
    ]);
  const look = { mode: "none", fill: "toself", fillcolor: translucent(colour, 0.18), hoverinfo: "skip" };
  return { x: outline(x, x), y: outline(low, high), name, ...look };
}
