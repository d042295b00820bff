// Draws what the page has a place for, from the top down, and lets the browser breathe in between.

(async () => {
  const present = DRAWINGS.filter(([id]) => byId(id));
  present.sort(([one], [other]) => byId(one).getBoundingClientRect().top - byId(other).getBoundingClientRect().top);
  for (const [, start] of present) {
    await new Promise((resume) => setTimeout(resume));
    start();
  }
  document.body.dataset.state = "drawn";
})();
