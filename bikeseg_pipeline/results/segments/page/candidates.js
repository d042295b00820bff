// The candidates' scores and the dendrogram, as figures/segments.py specifies them.

for (const [id, { data, layout }] of Object.entries(DATA.choice_charts))
  DRAWINGS.push([id, () => draw(id, data, layout)]);
