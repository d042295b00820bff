// Rider segments: a card for each, with its week, its zones and its tickets.

function startRiders() {
  const select = byId("rider-month");
  select.onchange = () => showRiders(DATA.rider_months[select.selectedIndex]);
  select.onchange();
}

function showRiders({ name, riders, others, segments }) {
  const rest = others
    ? ` Another ${others.toLocaleString("en")} rode too seldom, or on an excluded ticket.`
    : "";
  byId("rider-about").textContent =
    `In ${name}, ${count(riders, "rider")} fall into ${count(segments.length, "segment")}.${rest}`;
  const cards = byId("rider-segments");
  cards.querySelectorAll(".chart").forEach(Plotly.purge);
  cards.replaceChildren(...segments.map(riderCard));
  cards.querySelectorAll(".chart").forEach((chart, index) => drawWeek(chart, segments[index].week));
}

function riderCard(segment) {
  const bars = (title, shares) => {
    const bar = ({ label, share }) =>
      element(
        "div",
        { class: "bar", style: `--share: ${100 * share}%`, title: label },
        element("span", {}, label),
        element("span", {}, percent(share)),
      );
    return element("div", {}, ...(shares ? [element("h4", {}, title), ...shares.map(bar)] : []));
  };
  return element(
    "article",
    { class: "card rider" },
    element("h3", {}, segment.name, element("small", {}, `${percent(segment.rider_share)} of riders`)),
    element("p", {}, segment.description),
    element("div", { class: "chart", role: "img", "aria-label": "Trips by weekday and hour" }),
    bars("Where trips start", segment.zones),
    bars("Tickets", segment.tickets),
  );
}

function drawWeek(chart, week) {
  const heatmap = {
    type: "heatmap",
    x: range(25),
    y: WEEKDAYS,
    z: week,
    text: week.map((hours, day) =>
      hours.map(
        (share, hour) =>
          `${WEEKDAYS[day]} ${clock(hour)}: ${share ? `${share.toFixed(1)} % of trips` : "none, or withheld"}`,
      ),
    ),
    hoverinfo: "text",
    zmin: 0,
    zmax: Math.max(...week.flat()) || 1,
    colorscale: DATA.week_scale.map((colour, index) => [index / (DATA.week_scale.length - 1), colour]),
    showscale: false,
    xgap: 1,
    ygap: 1,
  };
  draw(chart, [heatmap], {
    margin: { l: 32, r: 0, t: 0, b: 22 },
    xaxis: hourAxis({ showgrid: false }),
    yaxis: axis({ autorange: "reversed", showgrid: false, dtick: 1 }),
  });
}

DRAWINGS.push(["riders", startRiders]);
