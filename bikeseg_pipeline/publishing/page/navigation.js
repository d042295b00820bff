// The address says what is shown: `#crew`, `#crew/station/407` or `#analyst/segment/3`. A link may leave the view
// out, to stay in the current one, and any element's id leads to that element in its view.

const VIEWS = [...document.querySelectorAll(".view")];
const currentView = () => document.querySelector(".view.current");
const undrawn = new Set(DRAWINGS.filter(([id]) => byId(id)));
let opener;

function parsed(hash) {
  const parts = (hash.slice(1) || VIEWS[0].id).split("/");
  const isKind = (part) => ["station", "segment"].includes(part);
  const target = isKind(parts[0]) ? null : byId(parts.shift());
  // Unlike decodeURIComponent, this survives an address that was cut short.
  const id = new URLSearchParams(`id=${parts.slice(1).join("/")}`).get("id");
  return { view: target?.closest(".view"), target, kind: isKind(parts[0]) ? parts[0] : undefined, id };
}

function showView(view) {
  for (const each of VIEWS) each.classList.toggle("current", each === view);
  for (const tab of document.querySelectorAll("#top nav a"))
    tab.ariaCurrent = tab.hash === `#${view.id}` ? "page" : null;
  for (const drawing of undrawn) {
    const [id, start] = drawing;
    if (!view.contains(byId(id))) continue;
    undrawn.delete(drawing);
    start();
  }
}

function showPanel(kind, id) {
  const [panel, place] = [byId("panel"), kind === "station" ? PLACES.get(id) : undefined];
  const station = DATA.stations[place];
  const segment = SEGMENTS.get(kind === "segment" && id ? Number(id) : station?.segment_id);
  if (kind && panel.hidden) opener = document.activeElement;
  if (!kind && !panel.hidden) opener.focus({ preventScroll: true });
  panel.hidden = !kind;
  for (const map of MAPS) map.ring(place);
  if (!kind) return;
  const chosen = station ?? segment;
  panel.classList.toggle("is-unknown", !chosen);
  byId("detail-name").replaceChildren(
    mark(segment ?? NO_SEGMENT),
    chosen?.name ?? `This report has no ${kind} ${id}`,
  );
  if (chosen) for (const fill of PANEL_PARTS) fill({ station, place, segment });
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
}

function navigate() {
  for (const list of document.querySelectorAll("[popover]")) list.hidePopover?.();
  const before = currentView();
  const { view, target, kind, id } = parsed(location.hash);
  showView(view ?? before);
  if (kind) history.replaceState(null, "", `#${currentView().id}/${kind}/${encodeURIComponent(id)}`);
  if (view && target && target !== view) target.scrollIntoView();
  else if (currentView() !== before || (target && !kind && byId("panel").hidden)) scrollTo(0, 0);
  showPanel(kind, id);
}

/** Setting the hash would also scroll to the top of the view. */
function closePanel() {
  history.pushState(null, "", `#${currentView().id}`);
  showPanel();
}

for (const contents of document.querySelectorAll(".contents")) {
  const headings = [...contents.closest(".view").querySelectorAll("section[id] h2")];
  contents.append(
    ...headings.map((h2) => element("a", { href: `#${h2.closest("section").id}` }, h2.textContent)),
  );
}
byId("close-panel").onclick = closePanel;
addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && !byId("panel").hidden && target.type !== "search") closePanel();
});
addEventListener("hashchange", navigate);
navigate();
document.body.dataset.state = "drawn";
