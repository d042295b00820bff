// A map of stations: an ordinary scatter chart, so that it needs neither WebGL nor a connection.

const CLOSEST_FIT = 2 ** -23.5;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const MAPS = [];

class StationMap {
  /** A click on a station opens its panel, unless `onPick` says otherwise. */
  constructor(frame, onPick = openStation) {
    const help = "Map of the stations. The arrow keys move it, and plus and minus zoom.";
    this.canvas = element("div", { class: "canvas", role: "application", "aria-label": help, tabindex: 0 });
    this.streets = new Streets(() => this.render());
    const button = (label, text, onclick) =>
      Object.assign(element("button", { type: "button", "aria-label": label, title: label }, text), {
        onclick,
      });
    const nextTown = () => this.fit(TOWNS[(TOWNS.indexOf(this.box) + 1) % TOWNS.length]);
    const buttons = [
      ...(TOWNS.length ? [button("Show the next town", "Town ›", nextTown)] : []),
      button("Zoom in", "+", () => this.zoom(0.5)),
      button("Zoom out", "−", () => this.zoom(2)),
      button("Show all stations", "All", () => this.fit()),
      saveButton(() => saveChart(this.canvas)),
    ];
    // The controls stand below the map, where they cover no station.
    frame.append(
      element("div", { class: "sheets" }, this.streets.backdrop, this.canvas),
      element("div", { class: "controls" }, this.streets.credit, ...buttons),
    );

    this.layers = [];
    this.fit();
    this.listen(onPick);
    MAPS.push(this);
    new ResizeObserver(() => requestAnimationFrame(() => this.render())).observe(this.canvas);
  }

  listen(onPick) {
    const middleOf = (moved) =>
      ["xaxis", "yaxis"].map((name) => (moved[`${name}.range[0]`] + moved[`${name}.range[1]`]) / 2);
    this.canvas.on(
      "plotly_click",
      ({ points: [{ customdata }] }) => Number.isInteger(customdata) && onPick(customdata),
    );
    this.canvas.on("plotly_relayouting", (moved) => {
      const [[x, y], from] = [middleOf(moved), this.currentView()];
      this.streets.backdrop.style.translate = `${(from.x - x) / from.perPixel}px ${(y - from.y) / from.perPixel}px`;
    });
    this.canvas.on("plotly_relayout", (moved) => {
      const [x, y] = middleOf(moved);
      if (Number.isFinite(x + y)) this.look({ x, y });
    });
    // The plain wheel scrolls the page. A pinch on a touchpad comes as the wheel with Ctrl.
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      const { x, y, width, height } = this.canvas.getBoundingClientRect();
      const factor = 2 ** Math.max(-0.5, Math.min(0.5, event.deltaY / 50));
      this.zoom(factor, [event.clientX - x - width / 2, y + height / 2 - event.clientY]);
    });
    this.canvas.addEventListener("keydown", (event) => {
      const [step, factor] = [ARROWS[event.key], { "+": 0.5, "=": 0.5, "-": 2 }[event.key]];
      if (!(step || factor) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      const { x, y, perPixel } = this.currentView();
      if (step) this.look({ x: x + 80 * step[0] * perPixel, y: y + 80 * step[1] * perPixel });
      else this.zoom(factor);
    });
  }

  /**
   * Draws layers, the first lowest. One of stations has their `places`, and `isFaint` or a `colour`. It may have a
   * `shape`, a `size` in pixels, a `name` for a saved map's legend, and a `remark` for the tooltip. Colour, size and
   * remark may be functions of the place. A layer may also be `{ pins }`, the places of stations to number, or
   * `{ trace }`, a Plotly trace in the coordinates of `POINTS`.
   */
  show(layers) {
    this.layers = layers;
    this.render();
  }

  /** Marks the station of the panel, and brings it into view. */
  ring(place) {
    if (place === this.ringed) return;
    this.ringed = place;
    const point = POINTS[place];
    if (point && this.canvas.clientWidth && !this.isInView(point)) this.look(point);
    else this.render();
  }

  fit(box = WHOLE) {
    [this.view, this.box] = [null, box];
    this.render();
  }

  /** Frames the bulk of some stations, and all that are `needed`, if that is much closer than the whole network. */
  closeIn(places, needed = []) {
    const [points, kept] = [places, needed].map((some) => some.map((place) => POINTS[place]).filter(Boolean));
    const box = points.length ? boxOf(points, kept) : WHOLE;
    this.fit(points.length >= TOWN_STATIONS && isCloseUp(box) ? box : WHOLE);
  }

  /** The point that lies so many pixels east and north of the middle stays where it is. */
  zoom(factor, [east, north] = [0, 0]) {
    const { x, y, perPixel: before } = this.currentView();
    const perPixel = Math.min(Math.max(before * factor, CLOSEST_FIT / 8), 1 / 1024);
    this.look({ x: x + east * (before - perPixel), y: y + north * (before - perPixel), perPixel });
  }

  look(change) {
    this.view = { ...this.currentView(), ...change };
    this.render();
  }

  currentView() {
    if (this.view) return this.view;
    const { x, y } = this.box;
    const { clientWidth, clientHeight } = this.canvas;
    const needed = Math.max((x[1] - x[0]) / (clientWidth - 64), (y[1] - y[0]) / (clientHeight - 64));
    return { x: (x[0] + x[1]) / 2, y: (y[0] + y[1]) / 2, perPixel: Math.max(needed, CLOSEST_FIT) };
  }

  ranges() {
    const { x, y, perPixel } = this.currentView();
    const around = (middle, pixels) => [-0.5, 0.5].map((side) => middle + side * pixels * perPixel);
    return { x: around(x, this.canvas.clientWidth), y: around(y, this.canvas.clientHeight) };
  }

  isInView(point) {
    const { x, y } = this.ranges();
    return point.x > x[0] && point.x < x[1] && point.y > y[0] && point.y < y[1];
  }

  render() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width) return; // It is in a hidden view, and is drawn when it gets a size.
    const [view, { x, y }] = [this.currentView(), this.ranges()];
    const metresPerPixel = view.perPixel * metresPerUnit(view.y);
    const size = Math.max(
      5,
      Math.min(10, Math.sqrt((width * height) / FRAMED.length) / 4, 260 / metresPerPixel + 3),
    );
    const ring = { symbol: "circle-open", size: size + 14, color: COLOURS.ink, line: { width: 2.5 } };
    const pins = placePins(
      this.layers.flatMap((layer) => layer.pins ?? []),
      view.perPixel,
    );
    const traces = [
      ...(this.streets.isShown ? [] : [walkingArea(metresPerPixel), stationNames(x, y, view.perPixel, pins)]),
      ...this.layers.flatMap((layer) =>
        layer.pins ? pinTraces(pins) : (layer.trace ?? stationTrace(layer, size)),
      ),
      ...(POINTS[this.ringed] ? [{ ...dots([this.ringed]), marker: ring, hoverinfo: "skip" }] : []),
    ];
    // On a phone, a finger scrolls the page until the reader zooms the map.
    const isMovable = this.view || !matchMedia("(pointer: coarse)").matches;
    draw(this.canvas, traces, {
      width,
      height,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      plot_bgcolor: this.streets.isShown ? "rgba(0,0,0,0)" : COLOURS.land,
      xaxis: { visible: false, range: x },
      yaxis: { visible: false, range: y },
      dragmode: isMovable ? "pan" : false,
      ...scaleBar(metresPerPixel, width, height),
    });
    this.streets.follow(view);
  }
}
