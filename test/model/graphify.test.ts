import { beforeAll, describe, expect, test } from 'vitest';
import { groundFragment } from '../../features/graph/graphify/fragments.ts';
import { withPrivateCopy } from '../../features/graph/graphify/private-copy.ts';
import { runGraphify } from '../../features/graph/graphify/program.ts';
import { graphifyPrompt } from '../../features/graph/graphify/prompt.ts';
import { INSTALL_LIMIT_MS, installGraphify } from '../support/graphify.ts';
import { ask } from './ask.ts';

describe("graphify's prompt on a real model", () => {
  let program: string;
  beforeAll(async () => {
    program = await installGraphify();
  }, INSTALL_LIMIT_MS);

  test('gives labels that the note contains', async (context) => {
    const note = { name: 'd1000.md', text: 'Charles Babbage lived in London.' };
    const answer = ({ system, message }) => ask({ ...graphifyPrompt, system }, message, context);
    const fragments = await withPrivateCopy([note], (copy) => runGraphify(program, copy, answer, context.signal));

    expect([...fragments.keys()]).toEqual([note.name]);
    const { entities } = groundFragment(fragments.get(note.name), note.text);
    expect(entities.map(({ label }) => label)).toContainEqual(expect.stringMatching(/Babbage|London/));
  });
});
