// The riders of each month by stage. Those who lapsed stand below the axis.

function startLifecycle() {
  const select = byId("lifecycle-month");
  select.onchange = () => {
    for (const part of document.querySelectorAll("#lifecycle [data-month]")) part.hidden = part.dataset.month !== select.value;
  };
  const months = DATA.rider_stages;
  const series = Object.entries(DATA.stage_colours).map(([stage, colour]) => [stage, colour, (month) => !month.is_first && month.stages[stage]]);
  series.unshift(["first month", COLOURS.none, (month) => month.is_first && month.stages.new]);
  const shown = series.filter(([, , ridersOf]) => months.some(ridersOf));
  const remark = (month) => (month.is_complete ? "" : " (incomplete)");
  const traces = shown.map(([name, color, ridersOf]) => ({
    type: "bar",
    name,
    x: range(months.length),
    y: months.map((month) => (ridersOf(month) || null) && ridersOf(month) * (name === "lapsed" ? -1 : 1)),
    width: Math.min(0.8, 0.2 * months.length),
    marker: { color },
    hovertext: months.map((month) => `${month.name}${remark(month)}<br>${capital(name)}: ${count(ridersOf(month) || 0, "rider")}`),
    hoverinfo: "text",
  }));
  const every = Math.ceil((55 * months.length) / byId("lifecycle-chart").clientWidth);
  const tickvals = range(months.length).filter((at) => (months.length - 1 - at) % every === 0);
  const ticktext = tickvals.map((at) => `${months[at].name.slice(0, 3)}${months[at].is_complete ? "" : "*"}<br>${months[at].name.slice(-4)}`);
  draw("lifecycle-chart", traces, {
    barmode: "relative",
    xaxis: axis({ tickvals, ticktext, tickangle: 0, zeroline: false, range: [-0.6, months.length - 0.4] }),
    yaxis: axis({ tickformat: ",d", zerolinecolor: COLOURS.muted }),
  });
  byId("lifecycle-key").append(
    ...shown.map(([name, colour]) => element("span", {}, mark({ shape: "square", colour }), name)),
    months.every((month) => month.is_complete) ? "" : "* incomplete, so no one lapses",
  );
}

DRAWINGS.push(["lifecycle", startLifecycle]);
