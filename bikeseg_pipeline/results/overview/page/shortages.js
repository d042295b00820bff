// The manager's map of the worst stations, and the crew's lists of them.

function drawHotspots() {
  const { rows, listed, sides, unit } = DATA.hotspots;
  const frame = byId("hotspot-map");
  const map = new StationMap(frame);
  const rowAt = new Map(rows.map((row) => [row.place, { ...row, total: row.empty + row.full }]));
  const most = rowAt.get(rows[0].place).total;
  // Together the circles cover at most a twelfth of the map.
  const area = [...rowAt.values()].reduce((sum, { total }) => sum + total / most, 0);
  const widest = Math.min(28, Math.sqrt((frame.clientWidth * frame.clientHeight) / 12 / area));
  const sideOf = ({ empty, full }) => (empty >= full ? "empty" : "full");
  const size = (place) => Math.max(widest * Math.sqrt(rowAt.get(place).total / most), 3);
  const remark = (place) => `${rowAt.get(place).figure} ${unit}`;
  const layers = Object.entries(sides).map(([side, name]) => {
    const places = rows.filter((row) => sideOf(row) === side).map(({ place }) => place);
    return { places, name, size, remark, colour: translucent(COLOURS[side], 0.7) };
  });
  const pins = rows.slice(0, listed).map(({ place }) => place);
  map.show([{ places: LOCATED.filter((place) => !rowAt.has(place)), isFaint: true }, ...layers, { pins }]);
  // A network of several towns opens on those that have four fifths of the trouble.
  let sum = 0;
  const bulk = rows
    .map(({ place }) => place)
    .filter((place) => (sum += rowAt.get(place).total / most) <= 0.8 * area);
  map.closeIn(bulk, pins);
}

function startRankings() {
  byId("outages").addEventListener("change", ({ target }) => {
    for (const lists of document.querySelectorAll("[data-day-kind]"))
      lists.hidden = lists.dataset.dayKind !== target.value;
  });
}

DRAWINGS.push(["hotspot-map", drawHotspots], ["outages", startRankings]);
