// A line over time for each key. A window's result stands at the window's end, which is when it became known.

const MOST_LINES = COLOURS.length;

class Lines extends Plot {
  constructor(shape, onSelect) {
    super(onSelect);
    Object.assign(this, { shape, left: 76, height: 420, contentHeight: 420 });
    byId("value").append(...shape.values.map((name) => element("option", { value: name }, name)));
    // The first may be a key, if no two keys share a window.
    if (shape.keys.length === 0) byId("value").value = shape.values.at(-1);
    byId("value-choice").hidden = shape.values.length < 2;
  }

  show(results) {
    const name = byId("value").value;
    for (const result of results) result.value = numberOf(propertyOf(result.object, name));
    const drawable = results.filter(({ value }) => !isNaN(value));
    const all = [...groupBy(drawable, ({ key }) => key)]
      .map(([key, points]) => ({ key, points, total: points.reduce((sum, { value }) => sum + Math.abs(value), 0) }))
      .sort((a, b) => b.total - a.total);
    this.lines = all.slice(0, MOST_LINES).map((line, i) => ({ ...line, colour: COLOURS[i] }));
    for (const { points } of this.lines) points.sort((a, b) => a.end - b.end);
    showLegend(this.lines.map(({ key, colour }) => ["●", colour, this.shape.keys.length > 0 ? key : name]));

    const notes = [];
    if (all.length > MOST_LINES) {
      notes.push(`Of ${formatCount(all.length, ["key", "keys"])}, the ${MOST_LINES} with the largest total are ` +
                 "drawn. Use the filter to see others.");
    }
    if (drawable.length < results.length) {
      notes.push(`Not drawn, because ${name} is not a number: ` +
                 `${formatCount(results.length - drawable.length, this.shape.nouns)}.`);
    }
    byId("omitted").textContent = notes.join(" ");
    this.range = extent(results, ({ end }) => end);
    this.zoom();
  }

  layOut() {
    const inRange = this.lines.flatMap(({ points }) => points.filter(({ end }) => end >= this.from && end <= this.to));
    const [least, greatest] = extent(inRange, ({ value }) => value);
    const [low, high] = [Math.min(least, 0), Math.max(greatest, 0)];
    this.step = roundStep(high / 7 - low / 7 || 1);
    this.low = Math.max(Math.floor(low / this.step) * this.step, -Number.MAX_VALUE);
    this.high = Math.min(Math.max(Math.ceil(high / this.step) * this.step, this.low + this.step), Number.MAX_VALUE);
  }

  yOf(value) {
    const [top, bottom] = [16, this.height - AXIS_HEIGHT];
    return bottom - ((value / 2 - this.low / 2) / (this.high / 2 - this.low / 2)) * (bottom - top);
  }

  paint() {
    for (let value = this.low; value < this.high + this.step / 2; value += this.step) {
      const y = Math.round(this.yOf(value));
      const label = (Math.round(value / this.step) * this.step || 0)
        .toLocaleString("en", { notation: this.step >= 1e5 ? "compact" : "standard", maximumSignificantDigits: 3 });
      this.box(this.left, y, this.width, 1, themeColour("grid"));
      this.text(label, this.left - 8, y, "right", themeColour("faint"));
    }
    this.paintTimeAxis(this.height - AXIS_HEIGHT, 0, this.height - AXIS_HEIGHT, false);
    this.clipped(this.left, 0, () => [...this.lines].reverse().forEach((line) => this.paintLine(line)));
  }

  highlight({ marks }) {
    for (const { point, colour } of marks) this.dot(this.xOf(point.end), this.yOf(point.value), 5, colour);
  }

  // A window without events has no result, so the line is broken there rather than drawn across.
  paintLine({ points, colour }) {
    const joins = (a, b) => a && b && (b.start === b.end || b.start <= a.end);
    const path = new Path2D();
    let column;
    points.forEach((point, i) => {
      const [before, after] = [points[i - 1], points[i + 1]];
      if ((after ?? point).end < this.from || (before ?? point).end > this.to) return;
      const [x, y] = [this.xOf(point.end), this.yOf(point.value)];
      // Of the points in one column of pixels, only those that reach further up or down can be seen.
      if (column?.x === Math.round(x) && y >= column.top && y <= column.bottom && joins(before, point)) return;
      if (column?.x !== Math.round(x)) column = { x: Math.round(x), top: y, bottom: y };
      Object.assign(column, { top: Math.min(column.top, y), bottom: Math.max(column.bottom, y) });
      if (joins(before, point)) path.lineTo(x, y);
      else path.moveTo(x, y);
      if (points.length <= 60 || !(joins(before, point) || joins(point, after))) this.dot(x, y, 2.5, colour);
    });
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: points.length > 1000 ? 1 : 1.8, lineJoin: "round" });
    this.pen.stroke(path);
  }

  find(x, y) {
    const nearest = (items, distance) => items.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    const away = ({ end }) => Math.abs(this.xOf(end) - x);
    const candidates = this.lines.map(({ points, colour }) => ({ point: nearest(points, away), colour }));
    if (candidates.length === 0) return undefined;
    const { point: result } =
      nearest(candidates, ({ point }) => Math.hypot(3 * away(point), this.yOf(point.value) - y));
    const marks = candidates.filter(({ point }) => point.end === result.end)
      .sort((a, b) => b.point.value - a.point.value);
    const describe = ({ point, colour }) =>
      [swatch("●", colour), `${point.key || byId("value").value}: ${formatNumber(point.value)}`];
    return { result, marks, lines: [describeSpan(result), ...marks.map(describe)] };
  }
}
