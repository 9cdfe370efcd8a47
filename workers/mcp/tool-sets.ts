import type { Tool } from '../../features/tool.ts';
import { Problem } from '../../platform/problem.ts';
import { TOOLS } from '../features.ts';

export const TOOL_SETS = [...new Set(TOOLS.map(({ set }) => set))];

/** The tools that a comma-separated list of sets and single tools names. Without a list, all. */
export function chooseTools(list?: string): Tool[] {
  if (list === undefined) return TOOLS;
  const names = list.split(',').map((name) => name.trim());
  const unknown = names.find((given) => !TOOLS.some(({ set, name }) => given === set || given === name));
  if (unknown !== undefined) {
    const sets = TOOL_SETS.join(', ');
    throw new Problem('invalid', `There is no tool or set of tools ${JSON.stringify(unknown)}. The sets are ${sets}.`);
  }
  return TOOLS.filter(({ set, name }) => names.includes(set) || names.includes(name));
}
