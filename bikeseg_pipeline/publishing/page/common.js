// What the sections share: elements, wording, and the look of a chart.

const DRAWINGS = [];
const COLOURS = DATA.colours;
const DAY_KINDS = ["Working day", "Day off"];
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const UNITS = { fill: "share of docks with a bike", flow: "net arrivals an hour, as a share of daily trips" };
const SEGMENTS = new Map(DATA.segments.map((segment) => [segment.segment_id, segment]));
const NO_SEGMENT = { name: "No segment", colour: COLOURS.none, shape: "circle" };

const byId = (id) => document.getElementById(id);
const segmentOf = (station) => SEGMENTS.get(station.segment_id) ?? NO_SEGMENT;
const range = (length) => Array.from({ length }, (_, index) => index);

/** Strings among the children become text, never markup. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const mark = ({ shape, colour }) => element("i", { class: `mark ${shape}`, style: `--colour: ${colour}` });

/** Plotly reads tags in its labels, so names from the data go through this. */
const plain = (text) => text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}\u00a0%`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const twoDigits = (number) => String(number).padStart(2, "0");
const clock = (hours) => `${twoDigits(Math.floor(hours))}:${twoDigits(Math.round((hours % 1) * 60))}`;
const signed = (number, digits) =>
  number.toLocaleString("en", { signDisplay: "exceptZero", maximumFractionDigits: digits }).replace("-", "−");

/** Days are the network's own, so the reader's time zone must not shift them. */
const dayText = (day, parts) => new Date(day).toLocaleDateString("en-GB", { timeZone: "UTC", ...parts });

function translucent(colour, opacity) {
  return (
    colour +
    Math.round(255 * opacity)
      .toString(16)
      .padStart(2, "0")
  );
}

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

function draw(target, traces, layout) {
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
  const config = { displayModeBar: false, responsive: true, showTips: false, doubleClick: false };
  return Plotly.react(target, traces, { ...look, ...layout }, config);
}

function setTitle(id, title, remark) {
  byId(id).replaceChildren(title, element("span", {}, ` · ${remark}`));
}
