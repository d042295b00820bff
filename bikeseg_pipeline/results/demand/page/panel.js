// A station's targets and lost trips, hour by hour.

function drawTargets({ station }) {
  byId("targets").hidden = !station?.target;
  if (!station?.target) return;
  // A target holds for its whole hour, so each is drawn as a step.
  const stepped = (values) => values.flatMap((value) => [value, value]);
  const x = range(24).flatMap((hour) => [hour, hour + 1]);
  const tracesOf = (kind) => {
    const [best, low, high] = ["target", "target_low", "target_high"].map((name) => station[name][kind]);
    const hovertext = stepped(
      best.map((bikes, at) => `${clock(at)}: ${count(bikes, "bike")}, or ${low[at]} to ${high[at]}`),
    );
    const line = { color: COLOURS.ink, width: 2 };
    return [
      band(x, stepped(low), stepped(high), COLOURS.ink, "nearly as good"),
      { x, y: stepped(best), name: "best", mode: "lines", line, hovertext, hoverinfo: "text" },
    ];
  };
  const autorangeoptions = { minallowed: 0, include: station.capacity ?? 5 };
  drawByKind("target-hours", tracesOf, axis({ nticks: 5, rangemode: "tozero", autorangeoptions }));
}

function drawLosses({ station }) {
  byId("losses").hidden = !station?.lost_empty;
  if (!station?.lost_empty) return;
  const sides = Object.entries({ empty: "no bike", full: "no free dock" }).filter(
    ([side]) => station[`lost_${side}`],
  );
  const tracesOf = (kind) =>
    sides.map(([side, name]) =>
      hourBars(
        station[`lost_${side}`][kind],
        COLOURS[side],
        name,
        (riders) => `${name} for ${about(riders, "rider")}`,
      ),
    );
  const yaxis = axis({ nticks: 4, autorangeoptions: { minallowed: 0, include: 1 } });
  drawByKind("lost-hours", tracesOf, yaxis, { barmode: "stack", bargap: 0.15 });
}

PANEL_PARTS.push(drawTargets, drawLosses);
