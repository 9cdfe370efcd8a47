import { z } from 'zod';

const MOST_FAULTS = 5;

/** Zod describes every fault of every item, and half a million of those fill the memory. */
function untilFaults(items: unknown[], item: z.ZodType): unknown[] {
  let faults = 0;
  const last = items.findIndex((each) => !z.validate(item, each) && ++faults === MOST_FAULTS);
  return last < 0 ? items : items.slice(0, last + 1);
}

/** A list that is too long, or has several faulty items, is refused without a look at the rest of it. */
export const boundedList = <Item extends z.ZodType>(item: Item, most: number, message?: string) =>
  z.preprocess(
    (given) => (Array.isArray(given) ? untilFaults(given.slice(0, most + 1), item) : given),
    z.array(item).max(most, message),
  );
