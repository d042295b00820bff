// The data on each day.

function drawCoverage() {
  const { coverage } = DATA;
  const workingDays = new Set(DATA.days.filter((_, day) => DATA.is_working_day[day]));
  const titles = { stations: "Stations with data", hours: "Hours of readings per station", trips: "Trips" };
  const panels = Object.entries(titles)
    .filter(([name]) => coverage.some((row) => row[name]))
    .map(([name, title]) => ({ name, title, chart: element("div", { class: "chart" }) }));
  byId("coverage").append(
    ...panels.map(({ title, chart }) => element("div", {}, element("h4", {}, title), chart)),
  );
  const DAY_MS = 86400000;
  const days = (new Date(DATA.days.at(-1)) - new Date(DATA.days[0])) / DAY_MS + 1;
  for (const { name, chart } of panels) {
    const bars = {
      type: "bar",
      x: coverage.map((row) => row.day),
      y: coverage.map((row) => row[name]),
      width: DAY_MS * (days > 100 ? 1 : 0.8),
      marker: { color: coverage.map((row) => (workingDays.has(row.day) ? COLOURS.muted : COLOURS.faint)) },
      hovertemplate: "%{x|%a %-d %b %Y}: %{y:,}<extra></extra>",
    };
    const ticks =
      days > 200
        ? { tickformat: "%b %Y", nticks: 4 }
        : { tickformat: "%-d %b", dtick: Math.ceil(days / 4) * DAY_MS };
    draw(chart, [bars], {
      xaxis: axis({ type: "date", showgrid: false, tickangle: 0, ...ticks }),
      yaxis: axis({ nticks: 5, tickformat: ",~f", ...(name === "hours" && { range: [0, 25], dtick: 6 }) }),
    });
  }
}

DRAWINGS.push(["coverage", drawCoverage]);
