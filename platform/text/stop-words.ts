const listed = (words: string) => words.trim().split(/\s+/);

/**
 * Words that only hold a sentence together. Dedupe's stored fingerprints leave out these and `SOMETIMES_NAMES`, so a
 * change to either makes those stale.
 */
const GRAMMAR = listed(`a an the this that these those there here it its is are was were be been being am has have had
  having do does did of in on at to for from by with as into onto about and or but so then also too very just really
  quite which who whom whose what where when while how i me my we us our you your he him his she her they them their
  would could shall should might must please some 的 了 是 在 有 和 与 或 也 都 就 其 这 那 我 你 他 她 它 该 此`);

/** Mostly grammar too, but Will is a person, D a vitamin, and 会 half of many a word. */
const SOMETIMES_NAMES = [
  ...listed('will can may s d ll m re ve'),
  ...'地得着过及还又而且并把被给对于从向为以之个些一只位名条件种们吗呢吧啊很正会将所',
];

/** These change what a sentence says, and still name nothing. */
const VAGUE = listed(`if not no yes why all any each every other one none such more someone something anyone anything
  everyone everything nothing thing things today yesterday tomorrow now
  您 我们 你们 他们 她们 它们 咱们 自己 大家 这个 那个 这些 那些 这里 那里 这样 那样 其他 不 一个 一些 什么 怎么 如何 如果
  因为 所以 但是 可以 使用 东西 今天 昨天 明天 现在 我們 你們 他們 她們 它們 這 這個 那個 這些 這裡 什麼`);

/** Anything can be reported with these, so they neither support a statement nor count against it. */
const REPORTING = listed(`s t ll can will may need needs up out over than still yet whether note notes noted source
  sources author writer user work worked working wrote discussed described mentioned`);

const among = (...lists: string[][]) => {
  const words = new Set(lists.flat());
  return (word: string) => words.has(word);
};

// Each takes a word in lower case.

/** Two texts that differ only in such words say the same. */
export const isFiller = among(GRAMMAR, SOMETIMES_NAMES);
/** Such a word is no name, and tells nothing of what a text is about. */
export const isStopWord = among(GRAMMAR, VAGUE);
export const isReporting = among(REPORTING);

/** What is a word by itself wherever it stands in Chinese, and so parts its neighbours. */
export const CHINESE_BREAKS = /[的了是在和与及或也都就我你他她它们这那吗呢]|作者|笔记/g;
