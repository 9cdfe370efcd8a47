import { beforeAll, expect, test } from 'vitest';
import { dailyReview } from '../../features/digests/daily-review-job.ts';
import { dailySummary } from '../../features/digests/summaries-job.ts';
import { diarist } from '../support/digests.ts';
import { startNightloom } from '../support/nightloom.ts';

const IN_ENGLISH = { points: [{ text: 'Took the dog to the park at the weekend.', sources: [1] }], topics: ['dog'] };

let app;
beforeAll(async () => {
  app = await startNightloom({ jobs: [dailyReview, dailySummary], scheduler: false });
  app.ollama.script(({ prompt }) => (prompt.includes('公园') ? IN_ENGLISH : undefined));
});

const callsAbout = (text) => app.ollama.calls.filter(({ prompt }) => prompt.includes(text)).length;

test.each([
  ['daily-review', '周末带狗去公园'],
  ['daily-summary', '傍晚在公园跑步'],
])('a %s of a few words is asked for again, and then quotes them', async (job, text) => {
  const user = await diarist(app, { language: 'zh' });
  await user.write(1, 'a.md', text);
  expect(await user.run(job)).toMatchObject({ outcome: 'done', processed: 1 });
  expect(callsAbout(text)).toBe(2);
  const [digest] = await user.digests(job);
  expect(digest).toMatchObject({ notes: ['a.md'], body: expect.stringContaining(text) });
  expect(digest.body).not.toContain('dog');
});

test('a review of a longer note fails, and says why', async () => {
  const user = await diarist(app, { language: 'zh' });
  await user.write(1, 'a.md', '周末带狗去公园。下午修好了自行车的链条。晚上给妈妈打电话，商量春节回家的车票。');
  expect(await user.run('daily-review')).toMatchObject({ failed: 1, reason: expect.stringContaining('no point') });
  expect(await user.digests('daily-review')).toEqual([]);
});
