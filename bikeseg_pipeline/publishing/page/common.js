// What the sections share: the stations and segments, elements, and wording.

/** Pairs of an element's id and a function, which is called when that element's view is first shown. */
const DRAWINGS = [];
/** Functions that fill a part of the panel. Each is given a `station` with its `place`, or only a `segment`. */
const PANEL_PARTS = [];
const COLOURS = DATA.colours;
const DAY_KINDS = ["Working day", "Day off"];
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const UNITS = { fill: "share of docks with a bike", flow: "net arrivals an hour, as a share of daily trips" };
const SEGMENTS = new Map(DATA.segments.map((segment) => [segment.segment_id, segment]));
const PLACES = new Map(DATA.stations.map((station, place) => [station.station_id, place]));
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

const stationHash = (station) => `#station/${encodeURIComponent(station.station_id)}`;

/** As the template's macro makes it. */
function stationLink(station) {
  const id = ` (${station.station_id})`;
  const parts = station.name.endsWith(id)
    ? [station.name.slice(0, -id.length), element("small", {}, id)]
    : [station.name];
  return element("a", { class: "station", href: stationHash(station) }, ...parts);
}

const segmentLink = (segment) => element("a", { href: `#segment/${segment.segment_id}` }, segment.name);
const openStation = (place) => (location.hash = stationHash(DATA.stations[place]));

function setTitle(id, title, remark) {
  byId(id).replaceChildren(title, element("span", {}, ` · ${remark}`));
}

/** Plotly reads tags in its labels, so names from the data go through this. */
const plain = (text) => text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);

const count = (number, noun) =>
  number.toLocaleString("en") + (noun ? ` ${noun}${number === 1 ? "" : "s"}` : "");
/** An estimate to two significant digits, with a decimal only below ten. */
function about(estimate, noun) {
  const digits = { maximumSignificantDigits: 2, maximumFractionDigits: 1, roundingPriority: "lessPrecision" };
  return count(Number(estimate.toLocaleString("en", { ...digits, useGrouping: false })), noun);
}
const percent = (share) => `${Math.round(100 * share)}\u00a0%`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
/** Names tend to differ at their ends, so it is the middle that goes. */
const shortened = (text, letters) =>
  text.length > letters ? `${text.slice(0, letters / 2)}…${text.slice(1 - letters / 2)}` : text;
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

// The file may be opened long after it was made, and a crew must not act on old readings unawares.
for (const label of document.querySelectorAll("[data-age]")) {
  const hours = Math.floor((Date.now() - label.dataset.age) / 3600000);
  if (hours >= 1)
    label.textContent = ` (${hours < 48 ? count(hours, "hour") : count(Math.floor(hours / 24), "day")} ago)`;
}
