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

const streetCredits = () =>
  Object.entries(STREET_CREDITS).flatMap(([text, href]) => [element("a", { href, rel: "noopener" }, text), " "]);

function drawStreets(backdrop, style, { x, y, perPixel }) {
  const center = { lon: 360 * (x - 0.5), lat: (Math.atan(Math.sinh(2 * Math.PI * (y - 0.5))) * 180) / Math.PI };
  const layout = {
    width: backdrop.clientWidth,
    height: backdrop.clientHeight,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    map: { style, center, zoom: -Math.log2(perPixel * WORLD_PIXELS) },
  };
  // Only a static map keeps its picture for the printer.
  return Plotly.react(backdrop, [{ type: "scattermap", lat: [], lon: [] }], layout, { staticPlot: true });
}
