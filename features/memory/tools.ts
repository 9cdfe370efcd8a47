import { z } from 'zod';
import { LIMITS } from '../../platform/markdown/limits.ts';
import { boundedList } from '../../platform/text/bounded-list.ts';
import { recentHistory, version } from '../facts/index.ts';
import { getNote, importance, metadata } from '../notes/index.ts';
import { noteKey, projectName, storableText, tagName, time } from '../route.ts';
import { memory, memoryFilter, next, paging } from '../search/index.ts';
import { defineTool } from '../tool.ts';
import { forgetMemory, listMemories, saveMemory } from './operations.ts';

const PART_CHARACTERS = 20_000;

const key = noteKey.describe("The memory's key.");

const save = defineTool({
  name: 'save_memory',
  description:
    'Remember a fact, preference, decision or lesson, written to make sense on its own. A repeat makes no second ' +
    'memory. To correct one, save the new text under its key: the old text is kept as history, and the fields that you leave out stay.',
  effect: 'changes',
  repeatable: true,
  input: z.strictObject({
    text: storableText.refine((text) => text.trim() !== '', 'It is blank').describe('Plain text or Markdown.'),
    key: noteKey.optional().describe('Names something that may change, such as preferences/editor, and replaces it.'),
    tags: boundedList(tagName, LIMITS.tags, `Give at most ${LIMITS.tags} tags`)
      .optional()
      .describe('Topics to filter by.'),
    importance: importance.optional().describe('get_context always includes the most important.'),
    project: projectName.optional().describe('Leave out for what holds in every project.'),
    created_at: time.optional().describe('The day or time that it is from, if not now.'),
    metadata: metadata.optional().describe('Up to 4 KB of your own, given back unchanged.'),
  }),
  output: z.object({
    key: z.string(),
    status: z.enum(['created', 'updated', 'unchanged']),
    history_kept: z.boolean().describe('What it said before is kept, and get_memory gives it.'),
    created_at: z.date(),
    updated_at: z.date(),
  }),
  run: ({ text, ...rest }, { services, user }) => saveMemory(services, user, { ...rest, body: text }),
});

const get = defineTool({
  name: 'get_memory',
  description: 'Read one memory or note in full. A long one comes in parts: pass `next_offset` as `offset` to go on.',
  effect: 'reads',
  input: z.strictObject({ key, offset: z.int().min(0).default(0).describe('Where to begin.') }),
  output: memory.omit({ partial: true }).extend({ next_offset: z.int().nullable(), history: z.array(version) }),
  async run({ key, offset }, { services, user }) {
    const { body, tags, ...note } = await getNote(services, user, key);
    const text = body.slice(offset, offset + PART_CHARACTERS).replace(/\p{Cs}$/u, '');
    const end = offset + text.length;
    const history = offset === 0 ? await recentHistory(services.db, user, key) : [];
    return { ...note, text, history, tags: tags.map(({ name }) => name), next_offset: end < body.length ? end : null };
  },
});

const list = defineTool({
  name: 'list_memories',
  description: 'List memories and notes, the latest changed first. To look for a subject, use search_memories.',
  effect: 'reads',
  input: z.strictObject({ ...memoryFilter, ...paging(20) }),
  output: z.object({ items: z.array(memory), next }),
  run: (query, { services, user }) => listMemories(services, user, query),
});

const forget = defineTool({
  name: 'forget_memory',
  description:
    'Delete one memory and its history for good. `still_remembered` names any others that say the same: they remain, ' +
    'so forget each of them too if the fact itself must go.',
  effect: 'changes',
  input: z.strictObject({ key }),
  output: z.object({
    forgotten: z.string(),
    forgotten_at: z.date(),
    duplicates_forgotten: z.array(z.string()).describe('Always empty.'),
    still_remembered: z.array(z.object({ key: z.string(), why: z.string() })),
  }),
  run: ({ key }, { services, user }) => forgetMemory(services, user, key),
});

export const memoryTools = [save, get, list, forget];
