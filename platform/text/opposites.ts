import { type Term, termsOf } from './terms.ts';

/** Each group holds choices that exclude each other. Words joined by a slash are one choice. */
const GROUPS = `before after, above/over below/under, on off, in/inside/indoors out/outside/outdoors, up down, to from,
  left right, north/northern south/southern east/eastern west/western northeast northwest southeast southwest,
  more/most less/least/fewer, min/minimum max/maximum, high/higher/highest low/lower/lowest, early/earlier late/later,
  large/larger/largest/big/bigger small/smaller/smallest, long/longer short/shorter, old/older new/newer/young/younger,
  good/better/best bad/worse/worst, fast/faster slow/slower, hot/warm cold/cool, true/yes false, and or, for against,
  all/every/always some/sometimes, must/required may/might/optional, is/are was/were will, he/his she,
  i/my you/your, public private, open close/shut, start/begin stop/end/finish, buy/bought sell/sold, win/won lose/lost,
  add/include remove/delete/exclude, increase/rise/rose/raise decrease/fall/fell/reduce/drop, enable disable,
  allow/permit/accept/approve/grant/confirm forbid/forbidden/prohibit/ban/deny/denied/reject/refuse/block/cancel,
  like/love/enjoy/prefer hate/avoid, pass/succeed/success fail/failure, send/sent receive, lend/lent borrow,
  import export, upload download, man/men/boy/male woman/women/girl/female, mother father, son daughter, brother sister,
  husband wife, black white red green blue yellow brown grey/gray pink purple orange,
  前 后, 上 下, 左 右, 东 南 西 北, 内/里 外, 多 少, 大 小, 高 低, 长 短, 早 晚, 新 旧, 好 坏/差, 快 慢, 热 冷, 真 假, 开/启 关/闭/停,
  买 卖, 赢/胜 输/败, 增/加/升/涨 减/降/跌/删, 进/入 出, 收 发, 借 还, 允/准/同/受 拒/驳, 喜/爱 厌/恨, 男 女, 父/爸 母/妈, 他 她, 我 你,
  和/与 或, 已 将, 黑 白 红 绿 蓝 黄 棕 灰 粉 紫`
  .split(',')
  .map((group) =>
    group
      .trim()
      .split(/\s+/)
      .map((choice) => termsOf(choice.replaceAll('/', ' ')).map(({ text }) => text)),
  );

function tallyOf(terms: Term[]): Map<string, number> {
  const tally = new Map<string, number>();
  for (const { text } of terms) tally.set(text, (tally.get(text) ?? 0) + 1);
  return tally;
}

/** Whether one text has more of one choice, and the other more of its opposite. */
export function holdOpposites(one: Term[], other: Term[]): boolean {
  const [ours, theirs] = [tallyOf(one), tallyOf(other)];
  const lead = (words: string[]) =>
    words.reduce((sum, word) => sum + (ours.get(word) ?? 0) - (theirs.get(word) ?? 0), 0);
  return GROUPS.some((choices) => choices.some((words) => lead(words) > 0) && choices.some((words) => lead(words) < 0));
}
