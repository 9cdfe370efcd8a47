import { expect, test } from 'vitest';
import { textHash } from '../../features/dedupe/comparable-text.ts';
import { objectionTo } from '../../features/dedupe/sameness.ts';

test.each([
  ['The laser gives 5 mW.', 'The laser gives 5 MW.'],
  ['The laser gives 5mW.', 'The laser gives 5 MW.'],
  ['mW is the unit here.', 'MW is the unit here.'],
  ['Use 5 mW, then 5 MW.', 'Use 5 MW, then 5 mW.'],
  ['The wifi password is tulipFarm.', 'The wifi password is tulipfarm.'],
  ['The wifi password: Tulip', 'The wifi password: tulip'],
  ['The wifi password:\nTulip', 'The wifi password:\ntulip'],
  ['Hunter2 opens the safe.', 'hunter2 opens the safe.'],
  ['Some words, e.g. Polish, confuse.', 'Some words, e.g. polish, confuse.'],
  ['Пароль от сейфа Роза.', 'Пароль от сейфа роза.'],
  ['路由器的密码是Tulip。', '路由器的密码是tulip。'],
])('%j is not %j, whatever a model would say', (one, other) => {
  expect(textHash(one)).not.toBe(textHash(other));
  expect(objectionTo(one, other)).not.toBeNull();
  expect(objectionTo(one, `${other} Really.`)).not.toBeNull();
});

test.each([
  ['Brew it hot. Pour it fast! Then wait.', 'brew it hot. pour it fast! then wait.'],
  ['- **Buy** milk', '- **buy** milk'],
  ['Éteins le four.', 'éteins le four.'],
])('%j is %j', (one, other) => {
  expect(textHash(one)).toBe(textHash(other));
  expect(objectionTo(one, other)).toBeNull();
});
