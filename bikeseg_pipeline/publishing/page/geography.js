// Where the stations lie, in Web Mercator, whose world is the square from 0 to 1.

const EQUATOR_METRES = 40075017;
const TOWN_STATIONS = 10;
const TOWN_GAP_METRES = 1500;

const metresPerUnit = (y) => EQUATOR_METRES / Math.cosh(2 * Math.PI * (y - 0.5));

const POINTS = DATA.stations.map(({ lat, lon }) =>
  lat === null
    ? null
    : { x: lon / 360 + 0.5, y: 0.5 + Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI) },
);

/** The places of the stations that have a position and were in use in the period. */
const LOCATED = range(POINTS.length).filter((place) => POINTS[place] && DATA.stations[place].is_active);

// The map frames the stations that have a segment. Others may lie far off, in a neighbouring network.
const SEGMENTED = POINTS.filter((point, place) => point && DATA.stations[place].segment_id !== null);
const FRAMED = SEGMENTED.length ? SEGMENTED : POINTS.filter(Boolean);

/** The ends of the values, without strays such as a station that was entered at 0° N 0° E. */
function extent(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const [low, high] = [0.1, 0.9].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  const reach = Math.max(2 * (high - low), 1e-4);
  const near = sorted.filter((value) => value >= low - reach && value <= high + reach);
  return [near[0], near.at(-1)];
}

function boxOf(points, kept = []) {
  const along = (name) => [
    ...extent(points.map((point) => point[name])),
    ...kept.map((point) => point[name]),
  ];
  return Object.fromEntries(
    ["x", "y"].map((name) => [name, [Math.min(...along(name)), Math.max(...along(name))]]),
  );
}

const WHOLE = boxOf(FRAMED);

const diagonal = ({ x, y }) => Math.hypot(x[1] - x[0], y[1] - y[0]);
const isCloseUp = (box) => diagonal(box) < diagonal(WHOLE) / 2.5;

/** The boxes around groups of stations that lie far apart, the largest first. A network in one piece has none. */
function townsOf(points) {
  const cells = new Map();
  for (const point of points) {
    const side = TOWN_GAP_METRES / metresPerUnit(points[0].y);
    const key = String([Math.floor(point.x / side), Math.floor(point.y / side)]);
    cells.set(key, [...(cells.get(key) ?? []), point]);
  }
  const towns = [];
  for (const first of cells.keys()) {
    const town = [];
    for (const reached = [first]; reached.length;) {
      const key = reached.pop();
      if (!cells.has(key)) continue;
      town.push(...cells.get(key));
      cells.delete(key);
      const [column, row] = key.split(",").map(Number);
      reached.push(
        ...range(9).map((step) => String([column + (step % 3) - 1, row + Math.floor(step / 3) - 1])),
      );
    }
    if (town.length >= TOWN_STATIONS) towns.push(town);
  }
  const boxes = towns.sort((a, b) => b.length - a.length).map((town) => boxOf(town, town));
  return boxes.length > 1 && boxes.every(isCloseUp) ? boxes : [];
}

const TOWNS = townsOf(FRAMED);
