// How English and Chinese say that something has changed. A phrase that is missing here costs a mark, and never makes a
// wrong one. `npm run eval -- --only facts` measures them.

/** Any of the English phrases as whole words, or any of the Chinese ones. Commas part them. */
function anyOf(english: string, chinese: string): RegExp {
  const [words, characters] = [english, chinese].map((list) => list.trim().replace(/,\s+/g, '|'));
  return new RegExp(String.raw`(?<![\w-])(?:${words})(?![\w-])|${characters}`, 'i');
}

/** Its object, or else its subject, has ended or has a new value. */
export const CHANGE = anyOf(
  `moved, relocated, migrated, switched, changed, replaced, swapped, traded, renamed, rewrote, rewritten, upgraded,
  downgraded, bumped, raised, increased, rose, (?:went|gone) (?:up|down|over), lowered, reduced, decreased, fell, cut,
  dropped, ditched, abandoned, extended, shortened, postponed, pushed, rescheduled, delayed, brought forward, cancell?ed,
  called off, quit, left, resigned, retired, fired, laid off, stopped, (?:gave|given) (?:up|away), sold, closed,
  shut down, broken? (?:up|off), split up, divorced, (?:took|taken) over, stepped down, graduated, recovered, fixed,
  resolved, paid off, instead of, rather than,
  (?<=(?:agreed|decided|chose) to )(?:move|migrate|switch|change|replace|rename|drop|postpone|cancel|stop)`,
  `搬, 迁移?, 切换, 换, 更名, 改(?!善|进), 调整, 变[成为更], 重写, 升级, 涨, 降, 增加到, 提高到, 减少到, 延[长期迟], 推迟, 提前到, 取消, 放弃,
  弃用, 离职, 辞, 退休, 退出, 离开, 停[止用], 戒, 卖, 关闭, 分手, 离婚, 接[替任手], 取代, 毕业, 康复, (?<=已经?)(?:修复|解决)`,
);

/** What stands before the new value, once a change has been announced. */
export const TO_VALUE = anyOf('(?:back |up |down |over )?(?:to|until|for|with)', '[到成为至用去]');

/** It ends an earlier choice without naming it. */
export const SWITCH = /(?:\bswitched to |改用|换用|换成)了?[\w .-]+[.。!！]?$/i;

/** It hints at a change, but as often tells of an addition. */
export const NOW = anyOf(
  `now, nowadays, these days, currently, from now on, going forward, instead, again, new, correction, update, actually,
  became, become, got married`,
  '现在, 如今, 目前, 以后, 今后, 新的, 更正, 成了',
);

export const NEGATION = anyOf(
  String.raw`no longer, not, never, cannot, \w+n['’]t, any ?more`,
  '不再, 不(?!错|过|少), 没有?',
);

/** What is said beside the earlier fact, and not in its place. */
export const ADDITION = anyOf(
  'also, too, as well, still, another, additional, in addition, second (?:home|job), part-time, on the side',
  '也, 还(?!没), 又, 仍, 依然, 另外, 同时, 兼职',
);

/** What is asked, planned, supposed or remembered from long ago does not say how things are. */
export const UNREAL = anyOf(
  String.raw`if, unless, whether, might, may(?= be| have| move| switch), maybe, perhaps, could, would, should, almost,
  nearly, considering, thinking, wish(?:es)?, hop(?:es?|ing), plan(?:s|ning) to, wants? to, dream\w*, used to, years ago,
  as a (?:child|kid|student), when \w+ was, for example, e\.g, suppose, imagine, temporarily, for (?:a|the) (?:day|week|weekend)`,
  '如果, 假如, 要是, 是否, 可能, 也许, 考虑, 打算, 想要?[去搬换], 差点, 曾经, 年前, 小时候, 例如, 比如, 暂时, 临时, [?？]',
);

/** What happened once stays true. A decision holds until another is made. */
export const EVENT = anyOf(
  String.raw`(?<!(?:\b(?:is|are|am|be|been|not|now|the|an?)|['’][ms]) )(?!decided|agreed|picked|named|called)[a-z]{2,}[a-df-z]ed,
  was, were, had, did, ran, went, ate, drank, saw, met, paid, spent, bought, got, took, gave, made, wrote, read, slept,
  swam, rode, drove, flew, won, lost, sent, said, told, came, today, tonight, yesterday, last night, this morning`,
  '(?<!为|除)了, (?<![不通超难])过(?![敏期程滤]), 今[天早晚], 昨[天晚]',
);

/** Who is meant cannot be told from the sentence alone. */
export const UNNAMED =
  /^(?:(?:he|she|it|they|his|her|its|their|this|that|these(?! days)|those|you|your)\b|[他她它你这那])/i;

export const WRITER = anyOf('i, my, me, (?:the )?user', '我(?!们), 用户');
export const TEAM = anyOf('we, our', '我们, 咱们');

/** Words between a subject and its verb that name nothing. */
export const ASIDE = anyOf(
  `recently, finally, already, officially, since, (?:last|this|next) (?:week|month|year|night), agreed, decided,
  chose, will, can, got`,
  '已经?, 最近, 终于, 正式, 刚刚?, 决定, 全家, [上这本]个?[周月], [去今]年, [从把被将由]',
);

/** Of these a person has one at a time. Each pattern stands between the subject and the value. */
export const ATTRIBUTES = {
  home: anyOf(
    'lives? in, living in, resides? in, based in, settled in, (?:moved|relocated)(?: back| house)? (?:to|from)',
    '住在, 家在, 定居, 搬家?[到去至], 迁[到居], 移居',
  ),
  employer: anyOf(
    'works? (?:at|for), working (?:at|for), employed (?:at|by), hired by, (?:job|started) at, joined(?! the| an? )',
    '在(?=.{2,8}(?:工作|上班|任职)), 就职于, 入职, 跳槽',
  ),
  occupation: anyOf('works? as, working as, promoted to', '转行, 晋升为, 升任'),
  car: anyOf('drives? an?', '开的是'),
};

/** Of these a thing has one for each purpose. */
export const CHOICE = anyOf('prefers?, uses?, (?:runs?|hosted|deployed) (?:on|in)', '偏好, 使用, 用, 部署在');

/** Only one person is someone's. */
export const SOLE_ROLE = anyOf(
  'manager, boss, supervisor, lead, owner, landlord, wife, husband, girlfriend, boyfriend, dentist, on call',
  '经理, 老板, 上司, 负责人, 房东',
);

export const CALENDAR = anyOf(
  '(?:mon|tues|wednes|thurs|fri|satur|sun)days?, january, february, march, april, may, june, july, august, september, october, november, december',
  '[零一二两三四五六七八九十百千万半]',
);

/** A question about what held before. */
export const FORMERLY = anyOf(
  'before, used to, use to, previous(?:ly)?, former(?:ly)?, originally, old',
  '以前, 之前, 原来, 曾经, 过去, 最初',
);
export const PAST_TENSE = anyOf('did, was, were, had', '当时, 那时');
