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
  cards.querySelectorAll(".chart").forEach((chart, index) => drawWeek(chart, segments[index].chart));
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

function drawWeek(chart, { data, layout }) {
  draw(chart, data, { ...layout, margin: { l: 32, r: 0, t: 0, b: 22 } });
}

DRAWINGS.push(["riders", startRiders]);
