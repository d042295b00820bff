// The map of the plan's stops.

function drawPlan() {
  const stopAt = new Map(DATA.plan.map((stop) => [PLACES.get(stop.station_id), stop]));
  const most = Math.max(...DATA.plan.map((stop) => stop.bikes));
  const stops = Object.entries({ take: "full", leave: "empty" }).map(([action, side]) => ({
    places: [...stopAt.keys()].filter((place) => stopAt.get(place).action === action),
    name: `${action} bikes`,
    colour: COLOURS[side],
    shape: action === "take" ? "triangle-up" : "triangle-down",
    size: (place) => 7 + 13 * Math.sqrt(stopAt.get(place).bikes / most),
    remark: (place) => `${action} ${count(stopAt.get(place).bikes, "bike")}`,
  }));
  const map = new StationMap(byId("plan-map"));
  map.show([{ places: LOCATED.filter((place) => !stopAt.has(place)), isFaint: true }, ...stops]);
  map.closeIn([...stopAt.keys()]);
}

DRAWINGS.push(["plan-map", drawPlan]);
