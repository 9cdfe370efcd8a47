import { defineJob, type Scope, type StepContext } from '../../activities/job.ts';
import { ofOwedNotes } from '../../activities/store/items.ts';
import { BUILT_IN_MODEL } from '../../models/encoders/catalogue.ts';
import { ModelUnavailable } from '../../models/errors.ts';
import { listAbsences } from '../../models/store.ts';
import { plainText } from '../../platform/markdown/plain-text.ts';
import { lintAgain } from '../lint/index.ts';
import { nominate } from './nomination.ts';
import { type Nominee, pairsToJudge, readPair, recordVerdict, savePairs } from './pairs-store.ts';
import { reconcilePrompt } from './prompt.ts';
import { keysOf, readWording } from './rivalry.ts';
import { statementsOf } from './statements.ts';
import * as store from './statements-store.ts';

const SEEKERS_AT_ONCE = 50;

/** A comparison goes on by wording alone while the embedder is away, and is made again when it is back. */
async function basisOf({ db, settings }: Pick<Scope, 'db' | 'settings'>): Promise<string> {
  const away = (await listAbsences(db)).some(({ model }) => model === BUILT_IN_MODEL);
  return `${store.READING_VERSION} ${settings.encoders && !away}`;
}

async function compare(user: string, origin: string, { db, settings, services, signal, commit }: StepContext) {
  const owed = await store.readOwed(db, user, origin);
  const embedded = new Map<number, number[]>();
  const unfinished = new Set<number>();

  async function vectorsOf(statements: store.Standing[]): Promise<number[][]> {
    const lacking = statements.filter(({ id, embedding }) => !embedding && !embedded.has(id));
    const texts = lacking.map(({ quote }) => plainText(quote));
    const vectors = texts.length > 0 ? await services.encoders.embed(texts, { signal }) : [];
    for (const [at, { id }] of lacking.entries()) embedded.set(id, [...(vectors[at] ?? [])]);
    return statements.map(({ id, embedding }) => embedding ?? embedded.get(id) ?? []);
  }

  async function similarity(later: store.Standing, earlier: store.Standing[]) {
    if (!settings.encoders) return undefined;
    try {
      const [own = [], ...others] = await vectorsOf([later, ...earlier]);
      return others.map((other) => other.reduce((sum, part, at) => sum + part * (own[at] ?? 0), 0));
    } catch (error) {
      if (!(error instanceof ModelUnavailable)) throw error;
      unfinished.add(later.id);
      return undefined;
    }
  }

  const seekers = owed.flatMap((later) => {
    const wording = readWording(later.quote, user, later.topic);
    const sought = wording ? keysOf(wording).sought : [];
    return wording && sought.length > 0 ? { ...later, wording, sought } : [];
  });
  const nominees: Nominee[] = [];
  for (let at = 0; at < seekers.length; at += SEEKERS_AT_ONCE) {
    signal.throwIfAborted();
    const some = seekers.slice(at, at + SEEKERS_AT_ONCE);
    const shortlisted = await store.shortlistsFor(
      db,
      user,
      some.map(({ id, sought }) => ({ id, sought })),
    );
    for (const later of some) {
      const candidates = shortlisted.filter(({ laterId }) => laterId === later.id);
      const chosen = await nominate(later, candidates, user, (earlier) => similarity(later, earlier));
      nominees.push(
        ...chosen.map(({ earlier, markable }) => ({ earlier_id: earlier.id, later_id: later.id, markable })),
      );
    }
  }
  await commit(async (tx) => {
    const ids = owed.map(({ id }) => id);
    await store.saveEmbeddings(
      tx,
      Array.from(embedded, ([id, embedding]) => ({ id, embedding })),
    );
    await store.markCompared(
      tx,
      ids.filter((id) => !unfinished.has(id)),
    );
    return { nominated: await savePairs(tx, user, ids, nominees) };
  });
}

export const reconcile = defineJob({
  name: 'reconcile',
  summary: 'Marks a statement that a later one replaces, finds those that contradict each other, and deletes nothing.',
  triggers: { write: true },
  followsNotes: basisOf,

  steps: [
    {
      name: 'read-notes',
      executor: 'sql',
      byNote: true,
      due: (scope) => ofOwedNotes(store.NOTES_TO_READ, scope),
      async run({ user, id }, { db, commit }) {
        const statements = statementsOf(await store.readProse(db, Number(id)), user ?? '');
        await commit(async (tx) => ({
          statements: await store.saveNoteStatements(tx, user ?? '', Number(id), statements),
        }));
      },
    },
    {
      name: 'read-messages',
      executor: 'sql',
      due: () => store.MESSAGES_TO_READ,
      async run({ user, id }, { db, commit }) {
        const [conversation = '', first] = id.split(':');
        const statements = (await store.readMessages(db, conversation, Number(first))).flatMap(
          ({ position, content }) => statementsOf(content, user ?? '').map((statement) => ({ ...statement, position })),
        );
        await commit(async (tx) => ({
          statements: await store.saveMessageStatements(tx, user ?? '', conversation, statements),
        }));
      },
    },
    {
      name: 'compare',
      executor: 'encoder',
      due: async (scope) => store.statementsToCompare(await basisOf(scope), scope.run?.started_at),
      run: ({ user, id }, context) => compare(user ?? '', id, context),
    },
    {
      name: 'judge',
      executor: 'model',
      prompts: [reconcilePrompt],
      due: ({ run }) => pairsToJudge(run?.started_at),
      async run({ user, id }, { db, model, ask, commit }) {
        const pair = await readPair(db, Number(id));
        // It counts against no item, since the item is no longer due.
        if (!pair) throw new Error('A note changed as it was being read.');
        const conflicting = await ask(reconcilePrompt, [plainText(pair.quote), plainText(pair.by_quote)]);
        await commit(async (tx) => {
          await recordVerdict(tx, Number(id), conflicting, model);
          if (conflicting && !pair.ordered) await lintAgain(tx, user ?? '');
          return conflicting ? { [pair.ordered ? 'replaced' : 'contradictions']: 1 } : undefined;
        });
      },
      async preview({ id }, { db }) {
        const pair = await readPair(db, Number(id));
        return pair
          ? [`Ask the model whether ${JSON.stringify(pair.by_quote)} replaces ${JSON.stringify(pair.quote)}.`]
          : [];
      },
    },
  ],
});
