/** Room for the largest request, a thousand notes with all their tags. */
export const MOST_VALUES = 600_000;
export const DEEPEST = 100;

/** Its message ends a sentence about the text. */
export class ExcessiveJson extends Error {}

/** The offset past the quote that ends the string which opens at `start`. */
function stringEnd(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (json[before] === '\\') before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return json.length;
}

/**
 * For JSON from outside. A limit on its bytes is not enough: `[{},{},…]` takes twenty times its size in memory, and
 * `JSON.parse` cannot be stopped.
 */
export function parseBoundedJson(json: string): unknown {
  const marks = /["[\]{},]/g;
  let [depth, values] = [0, 1];
  while (depth >= 0 && marks.test(json)) {
    const mark = json[marks.lastIndex - 1];
    if (mark === '"') marks.lastIndex = stringEnd(json, marks.lastIndex - 1);
    else if (mark === ']' || mark === '}') depth--;
    else if (++values > MOST_VALUES) throw new ExcessiveJson(`has more than ${MOST_VALUES} values`);
    else if (mark !== ',' && ++depth > DEEPEST) throw new ExcessiveJson(`is nested more than ${DEEPEST} deep`);
  }
  return JSON.parse(json);
}
