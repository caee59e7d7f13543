"use strict";
(() => {
  const tip = document.getElementById("tip");
  const element = (tag, className, text) =>
    Object.assign(document.createElement(tag), { className, textContent: text });

  // Hover values. A line's path holds its points, in thousandths of the chart, and data-tips their text.
  const parsed = new WeakMap();
  function pointsOf(line) {
    if (!parsed.has(line)) {
      const tips = line.dataset.tips.split("\n");
      let x = 0, y = 0;
      const steps = [...line.getAttribute("d").replaceAll("h.01", "").matchAll(/(M?)(-?\d+) (-?\d+)/g)];
      parsed.set(line, steps.map(([, absolute, dx, dy], i) => {
        x = (absolute ? 0 : x) + Number(dx);
        y = (absolute ? 0 : y) + Number(dy);
        const [at, value] = (tips[i] ?? "").split("\t");
        return { line, x, y, at, value };
      }));
    }
    return parsed.get(line);
  }

  const cursor = document.createElementNS(document.querySelector("svg")?.namespaceURI ?? null, "circle");
  cursor.setAttribute("class", "cursor");
  cursor.setAttribute("r", "5");

  function hideValues() {
    tip.hidden = true;
    cursor.remove();
  }

  function showValues(event) {
    const chart = event.target.closest(".chart");
    const points = [...(chart?.querySelectorAll(".line:not(.off)") ?? [])].flatMap(pointsOf);
    if (!points.length) return hideValues();
    const box = chart.getBoundingClientRect();
    const distance = (p) => Math.hypot(
      3 * (box.left + p.x * box.width / 1000 - event.clientX), box.top + p.y * box.height / 1000 - event.clientY);
    const near = points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const beside = new Map(points.filter((p) => p.at === near.at).map((p) => [p.line, p])).set(near.line, near);
    tip.replaceChildren(element("div", "muted", near.at));
    for (const point of [...beside.values()].sort((a, b) => a.y - b.y)) {
      const row = element("div", point === near ? "near" : "", "");
      const colour = point.line.getAttribute("class").replace("line", "target");
      row.append(element("span", colour, point.line.dataset.name), element("span", "", point.value));
      tip.append(row);
    }
    cursor.setAttribute("cx", `${near.x / 10}%`);
    cursor.setAttribute("cy", `${near.y / 10}%`);
    if (cursor.parentNode !== chart) chart.append(cursor);
    tip.hidden = false;
    const fitsRight = event.clientX + 16 + tip.offsetWidth < innerWidth;
    tip.style.left = `${Math.max(4, fitsRight ? event.clientX + 16 : event.clientX - 16 - tip.offsetWidth)}px`;
    tip.style.top = `${Math.max(4, Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4))}px`;
  }

  // Series toggles. A legend governs the charts beside it.
  function markSeries(button, className, test) {
    for (const path of button.closest(".legend").parentNode.querySelectorAll("path[data-name]")) {
      const on = test(path.dataset.name === button.value);
      if (on !== undefined) path.classList.toggle(className, on);
    }
  }

  function toggleSeries(button) {
    const hide = button.getAttribute("aria-pressed") === "true";
    button.setAttribute("aria-pressed", String(!hide));
    markSeries(button, "off", (own) => (own ? hide : undefined));
    markSeries(button, "faint", () => false);
  }

  // Sorting. Rows stay within their promise, and cells without a figure go last.
  function sortTable(button) {
    const heading = button.closest("th"), table = heading.closest("table");
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const numeric = heading.classList.contains("number");
    function compare(...rows) {
      const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
      if (!numeric) return sign * (a?.textContent ?? "").localeCompare(b?.textContent ?? "", undefined, { numeric: true });
      const [x, y] = [a, b].map((cell) => Number(cell?.dataset.value));
      return Number.isNaN(x) || Number.isNaN(y) ? Number.isNaN(x) - Number.isNaN(y) : sign * (x - y);
    }
    for (const body of table.tBodies) {
      body.append(...[...body.querySelectorAll("tr:not(.block)")].sort(compare));
    }
  }

  function unfold(id) {
    for (let fold = document.getElementById(id); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }

  for (const heading of document.querySelectorAll(".sortable thead th")) {
    const button = element("button", "", "");
    button.append(...heading.childNodes);
    heading.append(button);
  }
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("button"), link = target.closest("a[href^='#']");
    if (button?.closest(".legend")) toggleSeries(button);
    else if (button) sortTable(button);
    else if (link) unfold(link.hash.slice(1));
  });
  for (const [type, entering] of [["mouseover", true], ["mouseout", false]]) {
    document.addEventListener(type, ({ target }) => {
      if (target.matches(".legend [aria-pressed=true]")) markSeries(target, "faint", (own) => entering && !own);
    });
  }
  document.addEventListener("pointermove", showValues);
  document.addEventListener("pointerdown", showValues);
  addEventListener("scroll", hideValues, { passive: true });
  unfold(location.hash.slice(1));
})();
