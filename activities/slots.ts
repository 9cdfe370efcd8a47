import { type Item, itemKey } from '../workflows/rules/run.ts';

/** How many items of a `command` step run side by side. */
export const COMMAND_SLOTS = 6;

/** Users may share an item's id, as they share a plugin. One that hangs for all of them must leave room for others. */
export const SLOTS_FOR_ONE_ID = 2;

/** How many items of a `network` step run side by side, and how many of those may ask the same host. */
export const NETWORK_SLOTS = 16;

export const SLOTS_FOR_ONE_HOST = 4;

/** The first of `waiting` that fit beside the items with the keys `busy`. */
export function fitIntoSlots<T extends Item>(waiting: T[], busy: string[]): T[] {
  const taken = [...busy];
  return waiting.filter((item) => {
    const prefix = itemKey({ ...item, user: null });
    const twins = taken.filter((key) => key.startsWith(prefix)).length;
    const fits = taken.length < COMMAND_SLOTS && twins < SLOTS_FOR_ONE_ID;
    if (fits) taken.push(itemKey(item));
    return fits;
  });
}
