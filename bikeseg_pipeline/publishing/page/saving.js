// Saving a chart or a sketch as an SVG file that stands alone: with its title, its legend and its source.

const saveButton = (onclick) =>
  Object.assign(
    element(
      "button",
      { type: "button", class: "save", "aria-label": "Save as SVG", title: "Save as SVG" },
      "↓ SVG",
    ),
    { onclick },
  );

function offerSaving(picture, save) {
  picture.querySelector(":scope > .save")?.remove();
  picture.append(saveButton(save));
  // What has the role of an image hides its button from a screen reader.
  if (picture.role === "img") picture.role = "figure";
}

/** The last heading before a picture, and in the panel also whom it is about. */
function titleOf(picture) {
  const headings = [...picture.closest(".view, #panel").querySelectorAll("h2, h3, h4")];
  const heading = headings.findLast(
    (each) => each.compareDocumentPosition(picture) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  const text = [...heading.childNodes]
    .filter((node) => node.tagName !== "SMALL")
    .map((node) => node.textContent);
  const owner = picture.closest("#panel") ? `${byId("detail-name").textContent}: ` : "";
  return (owner + text.join("")).replace(/\s+/g, " ").trim();
}

function download(title, address) {
  const name = `${DATA.title} ${title}`.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  element("a", { href: address, download: `${name.toLowerCase().slice(0, 100)}.svg` }).click();
}

async function saveChart(chart) {
  const title = titleOf(chart);
  const named = new Set();
  const data = chart.data.map((trace) => {
    const showlegend = Boolean(trace.name) && !named.has(trace.name);
    named.add(trace.name);
    return { ...trace, showlegend };
  });
  const { l = 0, r = 0, t = 0, b = 0 } = chart.layout.margin;
  const legendHeight = 22 * Math.ceil(data.filter((trace) => trace.showlegend).length / 3);
  const margin = { l: l + 16, r: r + 16, t: t + 64, b: b + 32 + legendHeight };
  const layout = {
    ...chart.layout,
    margin,
    paper_bgcolor: "#fff",
    showlegend: legendHeight > 0,
    legend: { orientation: "h", x: 0, yref: "container", y: 0, yanchor: "bottom" },
    title: {
      text: `<b>${plain(title)}</b>`,
      subtitle: { text: plain(DATA.source), font: { size: 10 } },
      font: { size: 13, color: COLOURS.ink },
      x: 0.02,
      y: 1,
      yanchor: "top",
      pad: { t: 14 },
    },
  };
  // A map must keep its proportions; any other chart is widened until its title fits.
  const scale = Math.max(1, (Math.max(7.5 * title.length, 6 * DATA.source.length) + 32) / chart.clientWidth);
  const height = chart.clientHeight * (chart.closest(".map") ? scale : 1) + 96 + legendHeight;
  const size = { width: chart.clientWidth * scale + 32, height };
  download(title, await Plotly.toImage({ data, layout }, { format: "svg", ...size }));
}

function saveSketch(sketch) {
  const title = titleOf(sketch);
  const svg = sketch.querySelector("svg").cloneNode(true);
  const { width, height } = svg.viewBox.baseVal;
  const shape = (tag, attributes, textContent = "") => {
    const made = Object.assign(document.createElementNS(svg.namespaceURI, tag), { textContent });
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  // A letter is about half as wide as it is high.
  const caption = (text, y, size, fill) =>
    shape("text", { x: 8, y, "font-size": Math.min(size, (1.85 * width) / (text.length || 1)), fill }, text);
  const frame = { x: 0, y: -38, width: width + 8, height: height + 56 };
  svg.prepend(shape("rect", { ...frame, fill: "#fff" }));
  svg.append(
    caption(title, -20, 12, COLOURS.ink),
    caption(sketch.ariaLabel ?? "", -7, 8, COLOURS.muted),
    caption(DATA.source, height + 10, 7, COLOURS.muted),
  );
  svg.setAttribute("viewBox", Object.values(frame).join(" "));
  for (const side of ["width", "height"]) svg.setAttribute(side, 2 * frame[side]);
  download(title, `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`);
}

for (const sketch of document.querySelectorAll(".sketch")) offerSaving(sketch, () => saveSketch(sketch));
