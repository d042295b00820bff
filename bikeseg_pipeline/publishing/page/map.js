// A map of stations: an ordinary scatter chart in Web Mercator, so that it needs neither WebGL nor a
// connection. Street tiles are laid under it if they can be had. The world is the square from 0 to 1.

const TILES =
  "https://server.arcgisonline.com/ArcGIS/rest/services/Canvas/World_Light_Gray_Base/MapServer/tile";
const TILE_CREDIT = "Tiles: Esri, HERE, Garmin, © OpenStreetMap contributors";
const TILE_PIXELS = 256;
const DEEPEST_TILES = 16;
const EQUATOR_METRES = 40075017;
const CLOSEST_FIT = 2 ** -15.5 / TILE_PIXELS;
// Plotly draws some shapes with less ink than others.
const SHAPE_SIZES = { square: 0.9, diamond: 0.9, "triangle-up": 1.25, "triangle-down": 1.25 };

const POINTS = DATA.stations.map(({ lat, lon }) =>
  lat === null
    ? null
    : { x: lon / 360 + 0.5, y: 0.5 + Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI) },
);

// The map frames the stations that have a segment. Others may lie far off, in a neighbouring network.
const SEGMENTED = POINTS.filter((point, place) => point && DATA.stations[place].segment_id !== null);
const FRAMED = SEGMENTED.length ? SEGMENTED : POINTS.filter(Boolean);

let tileProbe;

/** One tile is tried first, so that a reader without a connection is spared dozens of failing requests. */
function canLoadTiles() {
  return (tileProbe ??= new Promise((answer) => {
    if (!DATA.has_street_map || !navigator.onLine) return answer(false);
    const onload = () => answer(true);
    Object.assign(new Image(), {
      crossOrigin: "anonymous",
      onload,
      onerror: () => answer(false),
      src: `${TILES}/0/0/0`,
    });
  }));
}

/** The ends of the values, without strays such as a station that was entered at 0° N 0° E. */
function extent(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const [low, high] = [0.1, 0.9].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  const reach = Math.max(2 * (high - low), 1e-4);
  const near = sorted.filter((value) => value >= low - reach && value <= high + reach);
  return [near[0], near.at(-1)];
}

class StationMap {
  constructor(frame, onPick) {
    this.canvas = element("div", { class: "canvas", role: "img", "aria-label": "Map of the stations" });
    this.scale = element("div", { class: "scale" });
    this.credit = element("div", { class: "attribution", hidden: "" }, TILE_CREDIT);
    const button = (label, text, onclick) =>
      Object.assign(element("button", { type: "button", "aria-label": label, title: label }, text), {
        onclick,
      });
    const buttons = [
      button("Zoom in", "+", () => this.zoom(0.5)),
      button("Zoom out", "−", () => this.zoom(2)),
      button("Show all stations", "⌂", () => this.fit()),
    ];
    frame.append(this.canvas, element("div", { class: "zoom" }, ...buttons), this.scale, this.credit);

    this.traces = [];
    this.fit();
    this.canvas.on("plotly_click", ({ points }) => onPick?.(points[0].customdata));
    this.canvas.on("plotly_relayout", (moved) => {
      if (!("xaxis.range[0]" in moved)) return;
      const middle = (name) => (moved[`${name}.range[0]`] + moved[`${name}.range[1]`]) / 2;
      this.look({ x: middle("xaxis"), y: middle("yaxis") });
    });
    new ResizeObserver(() => requestAnimationFrame(() => this.render())).observe(frame);
    canLoadTiles().then((hasTiles) => {
      this.credit.hidden = !hasTiles;
      this.render();
    });
  }

  /** Each layer has the `places` of its stations, a `colour`, a `shape`, and perhaps `isFaint` or `isRing`. */
  show(layers) {
    const prominent = layers.flatMap(({ places, isFaint }) => (isFaint ? [] : places)).length;
    const sizeAmong = (points) => {
      const room = Math.sqrt((this.canvas.clientWidth * this.canvas.clientHeight) / points);
      return Math.max(5, Math.min(10, room / 4.5));
    };
    const size = sizeAmong(prominent);
    this.traces = layers.map(({ places, colour, shape, isFaint, isRing }) => {
      const located = places.filter((place) => POINTS[place]);
      let marker = {
        symbol: shape,
        size: size * (SHAPE_SIZES[shape] ?? 1),
        color: colour,
        line: { color: "#fff", width: 0.7 },
      };
      if (isFaint) marker = { size: 0.65 * sizeAmong(FRAMED.length), color: COLOURS.faint };
      if (isRing)
        marker = { symbol: "circle-open", size: size + 13, color: COLOURS.ink, line: { width: 2.5 } };
      return {
        mode: "markers",
        marker,
        x: located.map((place) => POINTS[place].x),
        y: located.map((place) => POINTS[place].y),
        customdata: located,
        text: located
          .map((place) => DATA.stations[place])
          .map((s) => `<b>${plain(s.name)}</b><br>${plain(segmentOf(s).name)}`),
        hoverinfo: "text",
      };
    });
    this.render();
  }

  /** Bring a station into view, if it is not. */
  reveal(place) {
    const point = POINTS[place];
    const { x, y } = this.ranges();
    if (point && (point.x < x[0] || point.x > x[1] || point.y < y[0] || point.y > y[1])) this.look(point);
  }

  fit() {
    this.view = null;
    this.render();
  }

  zoom(factor) {
    this.look({
      perPixel: Math.min(Math.max(this.currentView().perPixel * factor, CLOSEST_FIT / 8), 1 / 1024),
    });
  }

  look(change) {
    this.view = { ...this.currentView(), ...change };
    this.render();
  }

  currentView() {
    if (this.view) return this.view;
    const [x, y] = ["x", "y"].map((name) => extent(FRAMED.map((point) => point[name])));
    const needed = Math.max(
      (x[1] - x[0]) / this.canvas.clientWidth,
      (y[1] - y[0]) / this.canvas.clientHeight,
    );
    return { x: (x[0] + x[1]) / 2, y: (y[0] + y[1]) / 2, perPixel: Math.max(1.16 * needed, CLOSEST_FIT) };
  }

  ranges() {
    const { x, y, perPixel } = this.currentView();
    const around = (middle, pixels) => [-0.5, 0.5].map((side) => middle + side * pixels * perPixel);
    return { x: around(x, this.canvas.clientWidth), y: around(y, this.canvas.clientHeight) };
  }

  render() {
    const { x, y } = this.ranges();
    // On a phone, a finger scrolls the page until the reader zooms the map.
    const isMovable = this.view || !matchMedia("(pointer: coarse)").matches;
    draw(this.canvas, this.traces, {
      width: this.canvas.clientWidth,
      height: this.canvas.clientHeight,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { visible: false, range: x },
      yaxis: { visible: false, range: y },
      dragmode: isMovable ? "pan" : false,
      images: this.credit.hidden ? [] : this.tiles(x, y),
    });
    this.drawScale();
  }

  tiles(x, y) {
    const level = Math.min(Math.round(-Math.log2(this.currentView().perPixel * TILE_PIXELS)), DEEPEST_TILES);
    const across = 2 ** level;
    const covering = (low, high) =>
      range(Math.floor(high * across) - Math.floor(low * across) + 1)
        .map((step) => Math.floor(low * across) + step)
        .filter((index) => index >= 0 && index < across);
    const size = 1.003 / across; // They overlap by a hair, or seams would show.
    const shared = { xref: "x", yref: "y", sizex: size, sizey: size, sizing: "stretch", layer: "below" };
    return covering(x[0], x[1]).flatMap((column) =>
      covering(1 - y[1], 1 - y[0]).map((row) => {
        return {
          ...shared,
          source: `${TILES}/${level}/${row}/${column}`,
          x: column / across,
          y: 1 - row / across,
        };
      }),
    );
  }

  drawScale() {
    const { y, perPixel } = this.currentView();
    const metresPerPixel = (perPixel * EQUATOR_METRES) / Math.cosh(2 * Math.PI * (y - 0.5));
    const most = 110 * metresPerPixel;
    const metres = [5, 2, 1]
      .map((lead) => lead * 10 ** Math.floor(Math.log10(most)))
      .find((round) => round <= most);
    this.scale.textContent = metres >= 1000 ? `${metres / 1000} km` : `${metres} m`;
    this.scale.style.width = `${metres / metresPerPixel}px`;
  }
}
