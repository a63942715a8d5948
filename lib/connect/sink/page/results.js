// Reads the results, and works out what they are.
//
// Each line of the data is either an object with facts about the page, or a result:
// [its properties, its event time in milliseconds, the type and time of each event of a match].

const WINDOW_PROPERTIES = ["windowStart", "windowEnd", "incomplete", "rank"];

// A double cannot tell long ids apart, so they become strings.
function parseLine(line) {
  const quoteIfLong = (token) => (/^-?\d{16,}$/.test(token) ? `"${token}"` : token);
  const hasLongNumber = /[:,[]\s*-?\d{16}/.test(line);
  return JSON.parse(hasLongNumber ? line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][\d.eE+-]*/g, quoteIfLong) : line);
}

function readPage(text) {
  const page = { columns: [], results: [] };
  // The last line is empty, or it is still being written.
  for (const line of text.split("\n").slice(1, -1)) {
    const parsed = parseLine(line);
    if (Array.isArray(parsed)) {
      const [object, time, matched] = parsed;
      page.results.push({ object, time, matched });
    } else {
      Object.assign(page, parsed);
    }
  }
  return page;
}

// A name with dots finds a nested property, if no top-level one has that name.
function propertyOf(object, name) {
  const member = (parent, key) => (parent instanceof Object && Object.hasOwn(parent, key) ? parent[key] : undefined);
  return Object.hasOwn(object, name) ? object[name] : name.split(".").reduce(member, object);
}

const textOf = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
const timeOf = (value) => (typeof value === "string" ? Date.parse(value) : NaN);
const keyOf = (object, names) => names.flatMap((name) => propertyOf(object, name)).map(textOf).join(" · ");

function numberOf(value) {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return Number.isFinite(number) ? number : NaN;
}

function namesIn(results) {
  const names = new Set();
  for (const { object } of results) for (const name in object) names.add(name);
  return [...names];
}

function groupBy(items, keyOfItem) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOfItem(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Money often comes in quotes. With fewer than two decimals it is more probably a code or a version.
const isAmount = (value) => typeof value === "number" || (typeof value === "string" && /^-?\d+\.\d\d+$/.test(value));

function isNumeric(results, name) {
  const values = results.map(({ object }) => propertyOf(object, name)).filter((value) => value != null);
  return values.filter(isAmount).length > values.length / 2;
}

// A window's result has its keys first and then its aggregates, and a key may be a number. So the keys are the
// fewest leading properties that tell a window's results apart, and any text that follows those.
function splitKeysFromValues(results) {
  const sample = results.slice(0, 5000);
  const names = namesIn(sample).filter((name) => !WINDOW_PROPERTIES.includes(name));
  const numeric = names.filter((name) => isNumeric(sample, name));
  const tellApart = (keys) =>
    groupBy(sample, ({ object }) => keyOf(object, ["windowStart", "windowEnd", ...keys])).size === sample.length;
  const lastValue = names.indexOf(numeric.at(-1));
  let count = 0;
  while (count < lastValue && !(numeric.includes(names[count]) && tellApart(names.slice(0, count)))) count++;
  const keys = lastValue < 0 ? names : names.slice(0, count);
  return { keys, values: numeric.filter((name) => !keys.includes(name)) };
}

// Returns the kind of the results, and the properties that are their keys and values. Gives each result its
// `key`, and its `start` and `end` in milliseconds, which are NaN if it has no time.
function interpret({ results, columns }) {
  const isUsual = (name) => results.filter(({ object }) => name in object).length > results.length / 2;
  const last = columns.at(-1);
  const endsInValue = last !== undefined && results.some(({ object }) => !isNaN(numberOf(propertyOf(object, last))));
  const chosen = endsInValue ? { keys: columns.slice(0, -1), values: [last] } : { keys: columns, values: [] };
  let shape = { nouns: ["event", "events"], ...chosen };
  if (isUsual("startPatternMatchTime") || isUsual("contextKey")) {
    const keys = columns.length > 0 ? columns : ["contextKey"];
    shape = { nouns: ["match", "matches"], keys, values: [], from: "startPatternMatchTime", to: "endPatternMatchTime" };
  } else if (isUsual("windowStart") || isUsual("windowEnd")) {
    const { keys, values } = columns.length > 0 ? chosen : splitKeysFromValues(results);
    const ownKeys = keys.filter((name) => !WINDOW_PROPERTIES.includes(name));
    shape = { nouns: ["result", "results"], keys: ownKeys, values, from: "windowStart", to: "windowEnd" };
  }
  for (const result of results) {
    const [start, end] = [timeOf(result.object[shape.from]), timeOf(result.object[shape.to])];
    result.key = keyOf(result.object, shape.keys);
    result.end = isNaN(end) ? (result.time ?? start) : end;
    result.start = isNaN(start) ? result.end : start;
  }
  return shape;
}
