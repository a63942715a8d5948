// Puts the page together: the heading, the picture, the table of results, and the details of one of them.

const LISTED_AT_ONCE = 50;
const MOST_TABLE_COLUMNS = 40;
const MOST_DETAILED_EVENTS = 500;

function tableRow(tag, values, numeric = []) {
  const cell = (value, column) => {
    // An average has seventeen digits, of which a reader wants a few. A number with fewer is somebody's data.
    const isLong = typeof value === "number" && !Number.isInteger(value) && Number(value.toPrecision(15)) !== value;
    const text = isLong ? String(Number(value.toPrecision(9))) : textOf(value);
    return element(tag, { className: numeric[column] ? "number" : "" }, text);
  };
  return element("tr", {}, ...values.map(cell));
}

function showDetails(result) {
  const events = eventsOf(result);
  const properties = Object.entries(result.object).filter(([name]) => name !== "events" || events.length === 0);
  const table = (rows) => element("div", { className: "wide" }, element("table", {}, ...rows));
  const property = ([name, value]) => element("tr", {}, element("th", {}, name), element("td", {}, textOf(value)));
  const event = ({ time, type, object }) => tableRow("td", [`+${formatDuration(time - result.start)}`, type, object]);
  const parts = [element("h2", {}, result.key), table(properties.map(property))];
  if (events.length > 0) parts.push(table(events.slice(0, MOST_DETAILED_EVENTS).map(event)));
  if (events.length > MOST_DETAILED_EVENTS) {
    parts.push(element("p", {}, `The first ${MOST_DETAILED_EVENTS} of ${formatNumber(events.length)} events.`));
  }
  byId("details").replaceChildren(...parts);
  byId("details").hidden = false;
  byId("details").scrollIntoView({ block: "nearest" });
}

function showTable(results, shape, count) {
  const listed = results.slice(0, count);
  const isMatch = shape.from === "startPatternMatchTime";
  const all = namesIn(listed).filter((name) => !isMatch || (name !== "events" && name !== "patternMatchTime"));
  const names = all.slice(0, MOST_TABLE_COLUMNS);
  const numeric = names.map((name) => isNumeric(listed, name));
  const head = tableRow("th", names, numeric);
  const row = (result) => Object.assign(tableRow("td", names.map((name) => propertyOf(result.object, name)), numeric),
                                        { onclick: () => showDetails(result) });
  byId("table").replaceChildren(element("thead", {}, head), element("tbody", {}, ...listed.map(row)));
  byId("listed").textContent = `${formatNumber(listed.length)} of ${formatCount(results.length, shape.nouns)} listed.` +
    (all.length > names.length ? " Click a row for the rest of its properties." : "");
  byId("more").hidden = listed.length === results.length;
  byId("more").onclick = () => showTable(results, shape, count + 10 * LISTED_AT_ONCE);
}

function showHeading(page, shape, timed) {
  const keys = new Set(page.results.map(({ key }) => key)).size;
  const count = formatCount(page.results.length, shape.nouns);
  const [subject, by] = [shape.values.join(", "), shape.keys.join(", ")];
  let title = shape.keys.length > 0 ? `${count} for ${formatCount(keys, ["key", "keys"])}` : count;
  const facts = [];
  if (subject) {
    facts.push(title);
    title = by ? `${subject} by ${by}` : subject;
  }
  if (timed.length > 0) {
    const [from, to] = extent(timed, ({ start }) => start, ({ end }) => end);
    facts.push(`${formatTime(from)} to ${formatTime(to)} UTC`);
  }
  document.title = byId("title").textContent = page.results.length > 0 ? title : "No results";
  byId("period").textContent = facts.join(" · ");

  const notices = [];
  if (page.isFull) {
    const rest = page.leftOut ? `the ${formatNumber(page.leftOut)} after them` : "the rest";
    notices.push(`This page is full. It has the first ${count}, and leaves out ${rest}.`);
  }
  if (page.leftOut === undefined) notices.push("The pipeline had not finished this page. Reload it to see more.");
  if (timed.length < page.results.length) {
    const untimed = formatCount(page.results.length - timed.length, shape.nouns);
    notices.push(`Only in the table, for lack of an event time: ${untimed}.`);
  }
  byId("notice").textContent = notices.join(" ");
}

function main() {
  const page = readPage(byId("results").textContent);
  const shape = interpret(page);
  const hasTime = ({ end }) => !isNaN(end);
  const timed = page.results.filter(hasTime);
  showHeading(page, shape, timed);
  if (page.results.length === 0) return;

  byId("controls").hidden = byId("listing").hidden = false;
  byId("filter").hidden = shape.keys.length === 0;
  const plot = shape.values.length > 0 ? new Lines(shape, showDetails) : new Timeline(timed, shape, showDetails);
  const update = () => {
    const wanted = byId("filter").value.toLowerCase();
    const isWanted = ({ key, object }) => `${key}\n${textOf(object.rule)}`.toLowerCase().includes(wanted);
    const results = wanted ? page.results.filter(isWanted) : page.results;
    const drawn = results.filter(hasTime);
    byId("picture").hidden = byId("hint").hidden = drawn.length === 0;
    showTable(results, shape, LISTED_AT_ONCE);
    if (drawn.length > 0) plot.show(drawn);
  };
  byId("controls").oninput = update;
  update();
}

document.addEventListener("DOMContentLoaded", main);
