// Streets under a map, from OpenFreeMap's vector tiles. The MapLibre inside Plotly draws them, which takes WebGL and a
// connection. The stations are a chart of their own above it, and need neither.

const STREET_STYLE = "https://tiles.openfreemap.org/styles/positron";
const STREET_CREDITS = {
  OpenFreeMap: "https://openfreemap.org",
  "© OpenMapTiles": "https://www.openmaptiles.org/",
  "Data from OpenStreetMap": "https://www.openstreetmap.org/copyright",
};
const WORLD_PIXELS = 512; // At MapLibre's zoom 0.

let streetStyle;

/** The style, or nothing where streets cannot be had. It is asked for once. */
function loadStreetStyle() {
  const canDraw = () => DATA.has_street_map && navigator.onLine && element("canvas").getContext("webgl2");
  return (streetStyle ??= canDraw()
    ? fetch(STREET_STYLE, { referrerPolicy: "no-referrer" })
        .then((answer) => (answer.ok ? answer.json() : null))
        .catch(() => null)
    : Promise.resolve(null));
}

class Streets {
  /** `onShown` is called once they have been drawn, which may be never. */
  constructor(onShown) {
    this.backdrop = element("div", { class: "streets", inert: "" });
    this.credit = element("span", { class: "attribution" });
    this.onShown = onShown;
  }

  /** Plotly cannot move a map that is still loading, so the first view is awaited and later ones are not. */
  async follow(view) {
    this.backdrop.style.translate = "";
    if (this.isShown) return this.draw(view).catch(() => {}); // A tile that fails is a gap, and no more.
    if (this.isAsked) return;
    this.isAsked = true;
    if (!(this.style = await loadStreetStyle())) return;
    try {
      await this.draw(view);
    } catch {
      return this.backdrop.remove();
    }
    const links = Object.entries(STREET_CREDITS).map(([text, href]) =>
      element("a", { href, rel: "noopener" }, text),
    );
    this.credit.append(...links.flatMap((link) => [link, " "]));
    this.isShown = true;
    this.onShown();
  }

  async draw({ x, y, perPixel }) {
    const center = {
      lon: 360 * (x - 0.5),
      lat: (Math.atan(Math.sinh(2 * Math.PI * (y - 0.5))) * 180) / Math.PI,
    };
    const layout = {
      width: this.backdrop.clientWidth,
      height: this.backdrop.clientHeight,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      paper_bgcolor: "rgba(0,0,0,0)",
      map: { style: this.style, center, zoom: -Math.log2(perPixel * WORLD_PIXELS) },
    };
    // Only a static map keeps its picture for the printer.
    return Plotly.react(this.backdrop, [{ type: "scattermap", lat: [], lon: [] }], layout, {
      staticPlot: true,
    });
  }
}
