// Reads the arrays that packing.py packed, wherever they stand in the sections' data.

function unpack({ packed, shape, width, offset, decimals }) {
  const bytes = new DataView(Uint8Array.from(atob(packed), (character) => character.charCodeAt(0)).buffer);
  const read = bytes[`getUint${8 * width}`].bind(bytes);
  let position = 0;
  function next(depth) {
    if (depth < shape.length) return Array.from({ length: shape[depth] }, () => next(depth + 1));
    const stored = read(width * position++, true);
    return stored ? (stored + offset) / 10 ** decimals : NaN;
  }
  return next(0);
}

for (const holder of [DATA, ...Object.values(DATA).filter((value) => value?.constructor === Object)]) {
  for (const [name, value] of Object.entries(holder))
    if (value?.packed !== undefined) holder[name] = unpack(value);
}
for (const name of Object.keys(DATA).filter((key) => key.startsWith("stations."))) {
  DATA[name].forEach((curve, place) => {
    DATA.stations[place][name.slice("stations.".length)] = curve.flat().every(Number.isNaN) ? null : curve;
  });
}
