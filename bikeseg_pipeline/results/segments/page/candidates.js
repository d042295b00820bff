// The candidates' scores and the dendrogram.

function drawCandidates() {
  const chosen = DATA.candidates.find((row) => row.is_chosen);
  // DBSCAN may find a hundred segments, which would squeeze the others into a corner.
  const own = DATA.candidates.filter((row) => row.method === chosen.method);
  const most = Math.max(...own.map((row) => row.segments));
  const candidates = DATA.candidates.filter((row) => row.segments <= most);
  const methods = [...new Set(candidates.map((row) => row.method))].filter(
    (method) => method !== chosen.method,
  );
  const charts = [
    ["carry-over", "carry_over", 100, " %"],
    ["silhouette", "silhouette", 1, ""],
  ];
  for (const [id, score, scale, ticksuffix] of charts.filter(([id]) => byId(id))) {
    const traces = [...methods, chosen.method].map((method) => {
      const rows = candidates.filter((row) => row.method === method && row[score] !== null);
      const [color, width] = method === chosen.method ? [COLOURS.ink, 2] : [COLOURS.faint, 1];
      return {
        x: rows.map((row) => row.segments),
        y: rows.map((row) => scale * row[score]),
        text: rows.map((row) => `${method.replaceAll("_", " ")}, ${count(row.segments, "segment")}`),
        hovertemplate: "%{text}: %{y:.2~r}" + ticksuffix + "<extra></extra>",
        // DBSCAN's settings are radii, which give no orderly run of segment counts.
        mode: method === "dbscan" ? "markers" : "lines+markers",
        line: { color, width },
        marker: {
          size: 6,
          color: rows.map((row) => (row.is_eligible ? color : "#fff")),
          line: { color, width: 1 },
        },
      };
    });
    const marker = { symbol: "circle-open", size: 17, color: COLOURS.ink, line: { width: 2 } };
    draw(
      id,
      [
        ...traces,
        { x: [chosen.segments], y: [scale * chosen[score]], mode: "markers", marker, hoverinfo: "skip" },
      ],
      {
        xaxis: axis({ title: "Segments", dtick: Math.ceil(most / 12), showgrid: false, zeroline: false }),
        yaxis: axis({ ticksuffix, nticks: 6 }),
      },
    );
  }
}

function drawDendrogram() {
  const nodes = DATA.tree.map(([place, left, right, height]) => ({
    place,
    left,
    right,
    height: height ?? 0,
  }));
  // Without recursion, as single linkage can make a tree as deep as it has stations.
  const leaves = [];
  for (const stack = nodes.slice(-1); stack.length;) {
    const node = stack.pop();
    if (node.left === null) node.x = leaves.push(node) - 1;
    else stack.push(nodes[node.right], nodes[node.left]);
  }
  const branches = {
    x: [],
    y: [],
    mode: "lines",
    line: { color: COLOURS.muted, width: 1 },
    hoverinfo: "skip",
  };
  for (const node of nodes.filter(({ left }) => left !== null)) {
    const [left, right] = [nodes[node.left], nodes[node.right]];
    node.x = (left.x + right.x) / 2;
    branches.x.push(left.x, left.x, right.x, right.x, null);
    branches.y.push(left.height, node.height, node.height, right.height, null);
  }
  const stations = leaves.map(({ place }) => DATA.stations[place]);
  const band = {
    type: "bar",
    y: leaves.map(() => 1),
    yaxis: "y2",
    marker: { color: stations.map((station) => segmentOf(station).colour) },
    hovertext: stations.map(
      (station) => `<b>${plain(station.name)}</b><br>${plain(segmentOf(station).name)}`,
    ),
    hoverinfo: "text",
  };
  draw("dendrogram", [branches, band], {
    xaxis: axis({ visible: false, range: [-0.5, leaves.length - 0.5] }),
    yaxis: axis({
      title: "DTW distance",
      domain: [0.09, 1],
      rangemode: "tozero",
      nticks: 5,
      zeroline: false,
    }),
    yaxis2: axis({ visible: false, domain: [0, 0.075], range: [0, 1] }),
    bargap: 0,
  });
}

DRAWINGS.push(["candidates", drawCandidates], ["dendrogram", drawDendrogram]);
