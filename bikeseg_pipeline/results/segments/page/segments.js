// The map of the segments.

/** Every station in its segment's colour, or only those of a chosen segment. */
function segmentLayers(chosen) {
  const layers = [NO_SEGMENT, ...DATA.segments].map((segment) => {
    const isFaint = segment === NO_SEGMENT || Boolean(chosen && segment !== chosen);
    const places = LOCATED.filter((place) => segmentOf(DATA.stations[place]) === segment);
    return { colour: segment.colour, shape: segment.shape, name: !isFaint && segment.name, places, isFaint };
  });
  return layers.sort((a, b) => b.isFaint - a.isFaint);
}

function startSegmentMap() {
  const [map, chips] = [new StationMap(byId("station-map")), [...byId("segment-chips").children]];
  for (const chip of chips) {
    chip.onclick = () => {
      for (const other of chips) other.ariaPressed = other === chip;
      map.show(segmentLayers(chip.value && SEGMENTS.get(Number(chip.value))));
    };
  }
  map.show(segmentLayers());
}

DRAWINGS.push(["station-map", startSegmentMap]);
