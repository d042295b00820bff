// Biclusters: one at a time as curves, days and stations; all of them as a mosaic; and the delta sweep.

const UNASSIGNED = 0;
const UNKNOWN = -1;
// In pixels: the mosaic's cells together, and on a phone the gap above each segment that holds its name.
const [MOSAIC_HEIGHT, NAME_HEIGHT] = [420, 20];

function startBiclusters() {
  const { shown, mosaic } = DATA.biclusters;
  const [select, previous, next] = ["bicluster", "previous-bicluster", "next-bicluster"].map(byId);
  const map = byId("bicluster-map") && new StationMap(byId("bicluster-map"));

  function choose(index) {
    const bicluster = shown[index];
    select.selectedIndex = index;
    previous.disabled = index === 0;
    next.disabled = index === shown.length - 1;
    const everywhere = range(mosaic.length);
    const places = everywhere.filter((place) => mosaic[place].includes(bicluster.bicluster_id));
    describeBicluster(bicluster);
    drawCurves(bicluster);
    drawCalendar(
      DATA.days.filter((_, day) => places.some((place) => mosaic[place][day] === bicluster.bicluster_id)),
      bicluster,
    );
    map?.show([
      { places: everywhere, isFaint: true },
      { places, colour: bicluster.colour, shape: "circle" },
    ]);
  }

  function bringUp(type) {
    choose(shown.findIndex((bicluster) => bicluster.type === type));
    select.closest(".card").scrollIntoView({ block: "start", behavior: "smooth" });
  }

  select.onchange = () => choose(select.selectedIndex);
  previous.onclick = () => choose(select.selectedIndex - 1);
  next.onclick = () => choose(select.selectedIndex + 1);
  for (const chip of byId("type-chips").children) chip.onclick = () => bringUp(chip.dataset.type);
  for (const link of byId("patterns").querySelectorAll("a")) {
    link.onclick = () => choose(shown.findIndex(({ pattern_id: id }) => id === Number(link.dataset.pattern)));
  }
  // A flat curve says least, so the section opens on the largest bicluster that moves.
  choose(
    Math.max(
      shown.findIndex(({ type }) => /residential|working|night|draining|filling/.test(type)),
      0,
    ),
  );
}

function describeBicluster(bicluster) {
  const facts = [
    `Pattern: ${DATA.biclusters.patterns[bicluster.pattern_id - 1].name}`,
    `${count(bicluster.stations, "station")} on ${count(bicluster.days, "day")}`,
    `${percent(bicluster.working_day_share)} working days`,
  ];
  if (bicluster.rainy_day_share !== null) facts.push(`${percent(bicluster.rainy_day_share)} rainy`);
  if (bicluster.temperature_c !== null) facts.push(`${Math.round(bicluster.temperature_c)}\u00a0°C`);
  facts.push(`H-score ${bicluster.h_score.toPrecision(2)}`);
  byId("bicluster-about").textContent = facts.join(" · ");
}

function drawCurves({ sample, template, curves, colour, signal }) {
  const hours = range(24);
  const thin = {
    x: sample.flatMap(() => [...hours, null]),
    y: sample.flatMap((curve) => [...curve, null]),
    line: { color: translucent(colour, 0.4), width: 1 },
    hoverinfo: "skip",
  };
  const mean = { x: hours, y: template, text: hours.map(clock), line: { color: COLOURS.ink, width: 3 } };
  const ticksuffix = signal === "fill" ? " %" : "";
  const hovertemplate = `Template<br>%{text}: %{y}${ticksuffix}<extra></extra>`;
  setTitle(
    "curves-title",
    "Its template",
    `over ${sample.length < curves ? `${sample.length} of ` : ""}its ${count(curves, "curve")}`,
  );
  draw(
    "bicluster-curves",
    [thin, { ...mean, hovertemplate }].map((trace) => ({ ...trace, mode: "lines" })),
    {
      xaxis: hourAxis({ range: [0, 23] }),
      yaxis: signalAxis(signal, { title: capital(DATA.biclusters.unit.replace("the ", "")), ticksuffix }),
    },
  );
}

function drawCalendar(days, { colour, type }) {
  const [members, analysed] = [new Set(days), new Set(DATA.days)];
  const months = [...new Set(DATA.days.map((day) => day.slice(0, 7)))].map((month) => {
    const first = new Date(`${month}-01`);
    const length = new Date(Date.UTC(first.getUTCFullYear(), first.getUTCMonth() + 1, 0)).getUTCDate();
    const cells = range(length).map((index) => {
      const day = `${month}-${twoDigits(index + 1)}`;
      const kind = members.has(day) ? "analysed member" : analysed.has(day) ? "analysed" : "";
      return element("time", { class: kind, datetime: day }, index + 1);
    });
    cells[0].style.gridColumn = ((first.getUTCDay() + 6) % 7) + 1;
    const heading = element("h5", {}, dayText(first, { month: "short", year: "numeric" }));
    const weekdays = WEEKDAYS.map((name) => element("span", { class: "weekday" }, name[0]));
    return element("div", { class: "month" }, heading, ...weekdays, ...cells);
  });
  const isPale = !/residential|working|always/.test(type);
  byId("calendar").style.cssText = `--colour: ${colour}; --on-colour: ${isPale ? COLOURS.ink : "#fff"}`;
  byId("calendar").replaceChildren(...months);
}

function drawMosaic() {
  const { mosaic, types, type_of: typeOf } = DATA.biclusters;
  const shade = (id) => (id === UNKNOWN ? null : id === UNASSIGNED ? types.length : typeOf[id - 1]);
  // Stations go by segment, and within one by the type that they show most, so that blocks form.
  const rows = mosaic.map((ids, place) => {
    const shades = ids.map(shade);
    const tally = range(types.length).map((type) => shades.filter((other) => other === type).length);
    const most = Math.max(...tally);
    const segment = segmentOf(DATA.stations[place]);
    const group = segment === NO_SEGMENT ? DATA.segments.length : DATA.segments.indexOf(segment);
    return { place, shades, segment, group, type: tally.indexOf(most), most };
  });
  const known = rows.filter(({ shades }) => shades.some((value) => value !== null));
  known.sort((a, b) => a.group - b.group || a.type - b.type || b.most - a.most);

  const isWide = byId("mosaic").clientWidth > 600;
  const hasGaps = !isWide && DATA.segments.length > 0;
  const gapRows = hasGaps ? Math.ceil((NAME_HEIGHT * known.length) / MOSAIC_HEIGHT) : 0;
  const gap = Array(gapRows).fill({ shades: DATA.days.map(() => null) });
  const drawn = known.flatMap((row, index) => (row.segment === known[index - 1]?.segment ? [row] : [...gap, row]));
  const groups = [...new Set(known.map(({ segment }) => segment))].map((segment) => {
    const isIn = (row) => row.segment === segment;
    return { segment, first: drawn.findIndex(isIn), last: drawn.findLastIndex(isIn) };
  });
  const named =
    isWide && DATA.segments.length ? groups.filter((g) => g.last - g.first > known.length / 40) : [];
  if (hasGaps) byId("mosaic").style.height = `${MOSAIC_HEIGHT + 40 + NAME_HEIGHT * groups.length}px`;
  const colours = [...types.map(({ colour }) => colour), COLOURS.none];
  const every = Math.ceil(DATA.days.length / (isWide ? 9 : 4));
  const tickvals = range(DATA.days.length).filter(
    (day) => day % (every > 3 ? 7 * Math.ceil(every / 7) : every) === 0,
  );
  const dayParts = { weekday: isWide ? "short" : undefined, day: "numeric", month: "short" };
  const heatmap = {
    type: "heatmap",
    z: drawn.map(({ shades }) => shades),
    zmin: -0.5,
    zmax: colours.length - 0.5,
    colorscale: colours.flatMap((colour, index) =>
      [0, 1].map((end) => [(index + end) / colours.length, colour]),
    ),
    showscale: false,
    hoverinfo: "none",
  };
  // These draw nothing, and give the saved picture its legend.
  const legend = [...types, { name: "in no bicluster", colour: COLOURS.none }].map(({ name, colour }) => {
    const marker = { color: colour, symbol: "square", size: 12 };
    return { x: [null], y: [null], mode: "markers", name: capital(name), marker, hoverinfo: "skip" };
  });
  draw("mosaic", [heatmap, ...legend], {
    margin: { l: 4, r: 16, t: 8, b: 4 },
    xaxis: axis({
      tickvals,
      ticktext: tickvals.map((day) => dayText(DATA.days[day], dayParts)),
      ticks: "outside",
      tickcolor: COLOURS.faint,
      showgrid: false,
      zeroline: false,
    }),
    yaxis: axis({
      title: named.length || hasGaps ? undefined : "Stations",
      autorange: "reversed",
      tickvals: named.map(({ first, last }) => (first + last) / 2),
      ticktext: named.map(({ segment }) => plain(segment.name)),
      showgrid: false,
      zeroline: false,
    }),
    annotations: (hasGaps ? groups : []).map(({ segment, first }) => {
      const place = { xref: "paper", x: 0, xanchor: "left", y: first - 0.5, yanchor: "bottom" };
      return { ...place, text: plain(segment.name), showarrow: false, borderpad: 0 };
    }),
    shapes: groups.slice(1).map(({ first }) => {
      return {
        type: "line",
        xref: "paper",
        x0: 0,
        x1: 1,
        y0: first - 0.5,
        y1: first - 0.5,
        line: { color: "#fff", width: 3 },
      };
    }),
  });

  function tell({ points: [{ x, y }] }) {
    const { place } = drawn[y];
    if (place === undefined) return;
    const id = mosaic[place][x];
    const what =
      id > 0 ? `bicluster ${id}, ${types[shade(id)].name}` : id === UNKNOWN ? "no data" : "in no bicluster";
    const day = dayText(DATA.days[x], { weekday: "long", day: "numeric", month: "long", year: "numeric" });
    byId("mosaic-cell").textContent = `${DATA.stations[place].name}, ${day}: ${what}.`;
  }
  byId("mosaic").on("plotly_hover", tell);
  byId("mosaic").on("plotly_click", tell);
}

function drawSweep() {
  for (const [name, { data, layout }] of Object.entries(DATA.biclusters.sweep)) draw(`sweep-${name}`, data, layout);
}

DRAWINGS.push(["biclusters", startBiclusters], ["mosaic", drawMosaic], ["biclusters", drawSweep]);
