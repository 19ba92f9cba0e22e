// Keeps the player, the time axes and the Moment slider on the same moment.
(() => {
  // Inspect and Review each have their own, and only one is on screen.
  const shown = (selector) => [...document.querySelectorAll(selector)].find((element) => element.offsetParent);
  const field = () => shown("[id$=moment] input[type=number]");
  const player = () => shown(".player");

  function choose(seconds) {
    const input = field();
    if (input) {
      input.value = Math.min(Math.max(seconds, 0), Number(input.max)).toFixed(2);
      input.dispatchEvent(new Event("input", { bubbles: true }));
    }
    seek(seconds);
  }

  function seek(seconds) {
    if (player() && Math.abs(player().currentTime - seconds) > 0.02) player().currentTime = seconds;
    drawCursor(seconds);
  }

  function drawCursor(seconds) {
    const plot = shown("[id$=timeline] .js-plotly-plot");
    const area = plot?.querySelector(".nsewdrag")?.getBoundingClientRect();
    if (!area) return;
    const [start, end] = plot.layout.xaxis.range;
    const share = (seconds - start) / (end - start);
    const frame = plot.getBoundingClientRect();
    const line = plot.querySelector(".cursor-line") ?? plot.appendChild(document.createElement("div"));
    plot.style.position = "relative";
    line.className = "cursor-line";
    line.hidden = share < 0 || share > 1;
    line.style.left = `${area.left - frame.left + share * area.width}px`;
    line.style.top = `${area.top - frame.top}px`;
    line.style.height = `${area.height}px`;
  }

  document.addEventListener("click", (event) => {
    const chip = event.target.closest("[data-time]");
    if (chip) return choose(Number(chip.dataset.time));
    // Plotly's own click event fires only on data points, and the gaps between them are worth a look too.
    const plot = event.target.closest(".nsewdrag") && event.target.closest(".js-plotly-plot");
    if (!plot?.layout.meta?.time_axis) return;
    const area = event.target.getBoundingClientRect();
    const [start, end] = plot.layout.xaxis.range;
    shown("[id$=heatmap]")?.scrollIntoView({ block: "nearest", behavior: "smooth" });
    choose(start + ((event.clientX - area.left) / area.width) * (end - start));
  }, true);

  document.addEventListener("input", (event) => {
    if (event.isTrusted && event.target.closest("[id$=moment]")) seek(Number(event.target.value));
  });
  for (const name of ["pause", "seeked"]) {
    document.addEventListener(name, (event) => {
      const moved = event.target === player() && Math.abs(player().currentTime - Number(field()?.value)) > 0.02;
      if (moved && player().paused) choose(player().currentTime);
    }, true);
  }
  document.addEventListener("timeupdate", (event) => drawCursor(event.target.currentTime), true);
})();
